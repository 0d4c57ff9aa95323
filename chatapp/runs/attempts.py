"""One attempt at a run and all its members': the engine works, and the journal stores what it reports."""

import asyncio
import json
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace
from functools import partial
from uuid import UUID

from chatapp.agents.assembly import Assembly
from chatapp.budgets import metering
from chatapp.core import outages
from chatapp.engine import Decision, ToolMessage, UserMessage, events, shielding
from chatapp.engine.job import Job
from chatapp.engine.messages import Answered
from chatapp.engine.model import Model, Output, Purpose, Request
from chatapp.engine.redaction import Sweep
from chatapp.events.journal import Journal, Writer
from chatapp.events.records import RunError
from chatapp.knowledge.attachments import reading
from chatapp.models import ChatModel, encryption
from chatapp.models.transactions import borrow
from chatapp.providers.builtin import BuiltinModel, Standby
from chatapp.runs import approvals, attached, claims, inspection, steering
from chatapp.runs.failures import explain
from chatapp.runs.recorder import Recorder
from chatapp.runs.tenure import Tenure
from chatapp.telemetry import attempts


class Work:
    """The engine's `Host` on the server. It begins at once."""

    def __init__(self, claim: claims.Claim, journal: Journal, builtin: BuiltinModel) -> None:
        self.parked = False
        self.task = asyncio.create_task(self._attempt(builtin))
        self.writer = Writer(journal, claim.attempt, on_lost=self.task.cancel)
        self._claim = claim
        self._sees = False
        self._rows: dict[int, ChatModel] = {}
        self._keeper = inspection.Keeper(self.writer)
        self._recorders: dict[Job, Recorder] = {}
        self._tenure = Tenure(self.writer, self._recorders)
        self._verdicts = claim.verdicts
        self._undecided: dict[UUID, asyncio.Future[Decision | Answered]] = {}
        self._has_news = asyncio.Event()
        self._may_be_steered = claim.others_wait

    def poke(self) -> None:
        """The user has done something. What it was is read from the database."""
        self._may_be_steered = True
        self._has_news.set()

    def recheck_trust(self) -> None:
        """Another process may have withdrawn it, and cannot poke."""
        if self._verdicts.always:
            self._has_news.set()

    def emit(self, job: Job, event: events.Event) -> None:
        (self._recorders.get(job) or self._recorder(job)).record(event)

    def stream(
        self, job: Job, model: Model, request: Request, purpose: Purpose
    ) -> AsyncGenerator[Output, None]:
        call = metering.Call(
            payer=self._claim.payer,
            row=self._rows[id(model)],
            purpose=purpose,
            conversation_id=self._claim.attempt.conversation_id,
            run_id=job.progress.id,
            agent_name=job.context.agent,
            on_request=self._keeper.keep,
            on_wait=partial(self._waits_for_budget, job),
        )
        return metering.stream(call, model, request)

    async def checkpoint(self) -> None:
        await self._tenure.confirm()

    def trusts(self, tool: str) -> bool:
        return tool in self._verdicts.always

    def decision(self, job: Job, call: ToolMessage) -> asyncio.Future[Decision | Answered]:
        future = self._undecided[call.id] = asyncio.get_running_loop().create_future()
        self._deliver()
        return future

    def idle(self, job: Job) -> None:
        if not self.parked:
            self.parked = True
            self._recorder(job).park()
            self.task.cancel()

    async def interjections(self) -> Sequence[UserMessage]:
        # Under a topic check a message waits its turn, and is checked then.
        if not self._may_be_steered or self._claim.agent.topic.strip():
            return ()
        self._may_be_steered = False
        await self._tenure.stored()
        taken = await borrow(steering.take, self._claim.attempt)
        records = {message.id: message.attachments for message in taken if message.attachments}
        loaded = await borrow(reading.load, records, sees=self._sees) if records else {}
        joining = [UserMessage(each.content, each.id, True, loaded.get(each.id, ())) for each in taken]
        return await shielding.interjections(self._root, joining)

    async def _attempt(self, builtin: BuiltinModel) -> None:
        listening = asyncio.create_task(self._listen())
        with attempts.watched(self._claim.about) as watch:
            try:
                await self._work(builtin)
            except Exception as failure:
                error = RunError.of(explain(failure))
                if outages.met(failure):
                    await self._tenure.step_back()
                else:
                    watch.fail(error.code)
                    await self.writer.committed()
                    await outages.outlasted(lambda: borrow(claims.fail, self._claim.attempt, error))
            finally:
                listening.cancel()

    async def _work(self, builtin: BuiltinModel) -> None:
        claim, standby = self._claim, Standby(builtin)
        assembly = Assembly(standby, claim.model if claim.model_was_chosen else None, claim.context)
        records = await attached.ready(claim, self.writer)  # First: a document brings the agent its tools.
        agent = await borrow(assembly.build, claim.agent, claim.model)
        self._sees, self._rows = assembly.sees, assembly.rows
        headers = json.loads(encryption.decrypt(claim.encrypted_mcp_headers) or "{}")
        job = agent.job(self, claim.earlier, replace(claim.context, mcp_headers=headers))
        job.summary, job.progress, job.no_tools = claim.summary, claim.progress, claim.no_tools
        job.retrieved, job.wishes = claim.sources.retrieved, claim.wishes
        job.redaction, self._root = assembly.redaction, job
        theirs = await shielding.swept(job, "instructions", claim.instructions, Sweep.text)
        agent.instructions = "\n\n".join(filter(str.strip, [agent.instructions, theirs]))
        if records:
            await attached.give(job, records, sees=self._sees)
        if assembly.speaks_with_builtin:
            await self._wait_for(builtin, standby, job)
        await agent.run(job)
        await self.writer.committed()

    async def _wait_for(self, builtin: BuiltinModel, standby: Standby, job: Job) -> None:
        builtin.start()
        if builtin.status.state not in ("ready", "failed"):
            self._recorder(job).notice("model_starting", "Waiting for the model to start.")
        job.clock.hold(True)  # A download may take longer than any answer may.
        await standby.wait()
        job.clock.hold(False)
        self._recorder(job).withdraw_notice()

    def _waits_for_budget(self, job: Job, waits: bool) -> None:
        if waits:
            notice = "Other answers hold the rest of the budget. Waiting for them."
            self._recorder(job).notice("budget_reserved", notice)
        else:
            self._recorder(job).withdraw_notice()

    def _recorder(self, job: Job) -> Recorder:
        if job not in self._recorders:
            self._recorders[job] = Recorder(self.writer, job, self._claim.sources)
        return self._recorders[job]

    async def _listen(self) -> None:
        while await self._has_news.wait():
            self._has_news.clear()
            try:
                self._verdicts = await borrow(approvals.verdicts, self._claim.attempt.conversation_id)
            except Exception as failure:  # The next patrol pokes again.
                explain(failure)
            self._deliver()

    def _deliver(self) -> None:
        if self.parked:  # The next attempt acts on them.
            return
        for call_id in self._undecided.keys() & self._verdicts.decided.keys():
            if not (future := self._undecided.pop(call_id)).done():
                future.set_result(self._verdicts.decided[call_id])
