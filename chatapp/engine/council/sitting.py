"""A council's rounds, from the first answers to the final one.

Each member's turn is a call that chatapp makes itself. So a council is stored, shown, stopped and resumed
as a team is. It ends, because only a new answer brings another round, and each member has few.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from uuid import uuid4

from chatapp.core.errors import Invalid
from chatapp.engine import calls, loop, members, requests, results, rounds, structured
from chatapp.engine.agent import ChatAgent
from chatapp.engine.calls import Delegation
from chatapp.engine.council import review
from chatapp.engine.council.standing import Standing
from chatapp.engine.events import ToolStarted
from chatapp.engine.job import Job
from chatapp.engine.messages import COUNCIL_RESULT, COUNCIL_TURN, ToolMessage, UserMessage
from chatapp.engine.model import ModelError, ToolSpec
from chatapp.engine.response import say


@dataclass(eq=False, repr=False, kw_only=True)
class Council(ChatAgent):
    """Its instructions follow each member's own.

    Its own model only summarises long conversations, and votes for it where it sits on another council.
    """

    kind = "council"
    source = "team_leader"

    name: str = "council"
    members: Sequence[ChatAgent] = ()
    member_time_limit: float = 300

    async def work(self, job: Job) -> None:
        if not self.members:
            raise ModelError(f"The council {self.name} has no members.")
        await self.ground(job)
        if job.answer:
            return
        job.guidance = f"{self.instructions}\n\n{job.guidance}".strip()
        refusals: list[ModelError] = []
        turn = partial(self._turn, refusals)
        tools = {COUNCIL_TURN: Delegation(ToolSpec(COUNCIL_TURN, "", {}), turn, len(self.members))}
        if not job.own:
            await requests.compact_if_due(job, self.voice, loop.bare_request(job, self.voice, {}))
        while not (result := next((call for call in job.calls if call.name == COUNCIL_RESULT), None)):
            await rounds.settle(job, tools)
            await job.listen()
            standing = Standing.of(job.calls)
            if refusals and not standing.answers:
                raise refusals[0]
            if standing.all_voted or job.seconds_left <= 0:
                _declare(job, standing)
            else:
                self._open_round(job, standing)
        if not job.answer:
            await self._conclude(job, Standing.of(job.calls), result.output["winner"])

    def _open_round(self, job: Job, standing: Standing) -> None:
        everyone = {f"agent{number}": member.name for number, member in enumerate(self.members, 1)}
        sitting = {label: standing.names[label] for label in standing.seated} if standing.rounds else everyone
        step_id, stage = uuid4(), "review" if standing.rounds else "answer"
        for label, name in sitting.items():
            arguments = {"agent": name, "label": label, "stage": stage, "round": standing.rounds + 1}
            job.emit(ToolStarted(ToolMessage(COUNCIL_TURN, arguments, step_id=step_id)))

    def _member(self, label: str, name: str) -> ChatAgent | None:
        """By seat, or by name if staff have since changed the order."""
        seat = int(label.removeprefix("agent")) - 1
        return next((m for m in (*self.members[seat : seat + 1], *self.members) if m.name == name), None)

    async def _turn(self, refusals: list[ModelError], job: Job, turn: ToolMessage) -> ToolMessage:
        member = self._member(turn.arguments["label"], turn.arguments["agent"])
        if member is None:
            return results.failure(turn, f"{turn.arguments['agent']} no longer sits on this council.")
        earlier = [*job.earlier, *(message for message in job.own if isinstance(message, UserMessage))]

        async def work(child: Job) -> ToolMessage:
            try:
                return await _take_turn(job, member, turn, child)
            except ModelError as error:
                if error.code == "over_budget":  # The caller must learn that trying again will not help.
                    refusals.append(error)
                raise

        return await members.delegate(job, turn, member, earlier, self.member_time_limit, work)

    async def _conclude(self, job: Job, standing: Standing, label: str) -> None:
        """The winner writes the final answer, with the caller's tools. If it cannot, its answer stands."""
        winner = self._member(label, standing.names[label])
        failure = None
        if winner and label not in standing.dropped:
            job.fell_back = False
            job.brief = (
                f"{review.show_answers(standing, label, winner.voice)}\n\n"
                f"Yours is {label}, and it was chosen. Now write the final answer, adding what the others "
                "did better. The user reads only this, so do not mention the other answers."
            )
            try:
                await loop.answer(job, winner.voice, {}, winner.max_rounds, self.schema_for(job))
            except ModelError as error:
                failure = error
        if not (job.answer and job.answer.content.strip()):
            await self._repeat(job, standing.answers[label], failure)

    async def _repeat(self, job: Job, answer: str, failure: ModelError | None) -> None:
        schema = self.schema_for(job)
        try:
            output = None if schema is None else await structured.read(answer, schema)
        except Invalid as error:
            raise failure or ModelError(f"The best answer does not fit the output schema. {error}") from None
        say(job.emit, answer, "post", output=output)


async def _take_turn(council: Job, member: ChatAgent, turn: ToolMessage, child: Job) -> ToolMessage:
    child.summary, child.guidance, child.more_tools = council.summary, council.guidance, council.more_tools
    child.passages = council.passages
    if turn.arguments["stage"] == "answer":
        return await members.answer(member, turn, child)
    return await review.hold(member.voice, Standing.of(council.calls), turn, child)


def _declare(job: Job, standing: Standing) -> None:
    if not standing.answers:
        job.check_time()
        causes = " ".join(call.content for call in job.calls[:3])
        raise ModelError(f"No member of the council gave an answer. {causes}")
    timed_out = job.seconds_left <= 0
    votes = standing.leanings if timed_out or not standing.votes else standing.votes
    winner = standing.winner(votes)
    tally = {
        "winner": winner,
        "members": standing.names,
        "votes": [{"voter": by, "vote": vote.choice, "reason": vote.reason} for by, vote in votes.items()],
        "dropped": standing.dropped,
        "timed_out": timed_out,
    }
    count = sum(vote.choice == winner for vote in votes.values())
    words = f"{standing.names[winner]} wins with {count} of {len(votes)} votes."
    calls.record(job, replace(results.success(ToolMessage(COUNCIL_RESULT, {}), words), output=tally))
