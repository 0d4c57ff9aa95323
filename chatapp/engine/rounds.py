"""A round of calls: all at once, but members in limited numbers, and some only after the user's yes."""

import asyncio
from collections import deque
from dataclasses import replace
from typing import Any

from chatapp.engine import calls, results
from chatapp.engine.calls import Delegation, Tools
from chatapp.engine.events import ToolRunning
from chatapp.engine.job import Job
from chatapp.engine.messages import Answered, Decision, ToolMessage

DENIED = "The user denied this call, so it was not run."


async def settle(job: Job, tools: Tools) -> None:
    """Return when each of the job's calls has its result."""
    if pending := [call for call in job.calls if call.open]:
        await _Round(job, tools).play(pending)


class _Round:
    def __init__(self, job: Job, tools: Tools) -> None:
        self._job = job
        self._tools = tools
        self._undecided: dict[asyncio.Future[Decision | Answered], ToolMessage] = {}
        self._running: dict[asyncio.Task[None], ToolMessage] = {}
        self._queued: deque[tuple[ToolMessage, int]] = deque()

    async def play(self, pending: list[ToolMessage]) -> None:
        try:
            for call in pending:
                if call.status == "waiting":
                    self._undecided[self._job.host.decision(self._job, call)] = call
                else:
                    self._admit(call)
            while awaited := self._advance():
                self._job.set_waiting(self._blocked)
                await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
                self._job.set_waiting(None)
        finally:
            for future in self._awaited():
                future.cancel()

    def _advance(self) -> list[asyncio.Future[Any]]:
        for task in [task for task in self._running if task.done()]:
            del self._running[task]
            task.result()
        for future in [future for future in self._undecided if future.done()]:
            self._obey(self._undecided.pop(future), future.result())
        while self._queued and self._members_at_work() < self._queued[0][1]:
            self._launch(self._queued.popleft()[0])
        return self._awaited()

    def _obey(self, call: ToolMessage, decision: Decision | Answered) -> None:
        if isinstance(decision, Answered):
            ended = results.failure if decision.failed else results.success
            calls.complete(self._job, ended(call, decision.result))
        elif decision.approved:
            self._job.emit(ToolRunning(call := replace(call, status="running")))
            self._admit(call)
        else:
            reason = f" Reason: {decision.reason}" if decision.reason else ""
            calls.complete(self._job, results.failure(call, DENIED + reason))

    def _admit(self, call: ToolMessage) -> None:
        # A resumed member has its place already. In the queue, a decision for it would never be heard.
        resumed = call.id in self._job.progress.members
        if isinstance(tool := self._tools.get(call.name), Delegation) and not resumed:
            self._queued.append((call, tool.at_once))
        else:
            self._launch(call)

    def _launch(self, call: ToolMessage) -> None:
        self._running[asyncio.create_task(calls.run(self._job, call, self._tools))] = call

    def _members_at_work(self) -> int:
        return sum(isinstance(self._tools.get(call.name), Delegation) for call in self._running.values())

    def _awaited(self) -> list[asyncio.Future[Any]]:
        return [*self._running, *self._undecided]

    def _blocked(self) -> bool:
        members = [self._job.members.get(call.id) for call in self._running.values()]
        return not any(future.done() for future in self._awaited()) and all(
            member and member.is_blocked() for member in members
        )
