"""Starting a run from a supplied history, or giving results to one that an earlier request left waiting."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from uuid import UUID

from chatapp.agents import defaults
from chatapp.conversations import actions as conversations
from chatapp.conversations import queries
from chatapp.conversations.actions import Changes
from chatapp.core import jsontext
from chatapp.core.errors import Invalid
from chatapp.engine.model import Usage
from chatapp.engine.wishes import Wishes
from chatapp.events import log
from chatapp.events.records import usage_of
from chatapp.events.types import RunQueued
from chatapp.knowledge.attachments import sending
from chatapp.models import Approval, Conversation, Run, User
from chatapp.models.transactions import writing
from chatapp.runs import actions, client_tools, ending, queueing, wishes
from chatapp.runs.queueing import Receipt
from chatapp.runs.supplied import history as supplied
from chatapp.runs.supplied.history import Asked, Returned, Said

_KEY_PREFIX = "call_"


@dataclass(frozen=True, kw_only=True)
class Prompt:
    history: Sequence[Said]
    instructions: str | None
    agent: str | None
    model: str | None
    wishes: Wishes
    is_eval: bool

    def digest(self, history: Sequence[Said]) -> str:
        return supplied.digest(self.agent, self.model, self.instructions, self.is_eval, history)


@dataclass(frozen=True)
class Begun:
    receipt: Receipt
    structured: bool
    """Whether the answer is JSON, which is not to be shown before it has been checked."""
    spent: Usage
    """By the run before this request."""


def key_of(call_id: UUID) -> str:
    return _KEY_PREFIX + call_id.hex


def begin(user: User, prompt: Prompt, ready: Sequence[Said]) -> Begun:
    """In a new conversation. It is archived, since each request of a client's chat makes another.

    `ready` is the prompt's history with its files uploaded.
    """
    asked = [said for said in ready if isinstance(said, Asked)]
    if not asked:
        raise Invalid("messages: none of them is a user's.")
    rows = supplied.rows(ready)
    questions = [row for row in rows if row.role == "user"]
    title = actions.title_for(asked[-1].text, [file.name for file in asked[-1].files])
    with writing():
        conversation = conversations.create(
            user, replace(_changes(prompt), title=title, archived=True), is_eval=prompt.is_eval
        )
        goes_on = rows[-1] is not questions[-1]
        earlier = rows if goes_on else rows[:-1]
        for said, row in zip(asked, questions if goes_on else questions[:-1], strict=False):
            if said.uploads:
                attached = sending.take(user, said.uploads)
                row.attachments = jsontext.dump(actions.attach(attached, conversation, row.id))
        if earlier:
            supplied.store(conversation, earlier)
        if goes_on:
            run = queueing.add(
                conversation,
                questions[-1].id,
                goes_on=True,
                no_tools=False,
                mcp_headers=None,
                wishes=prompt.wishes,
            )
            log.record(conversation, RunQueued(run_id=run.id, question_id=run.question_id))
        else:
            attached = sending.take(user, asked[-1].uploads) if asked[-1].uploads else []
            run = actions.post(conversation, _question(prompt, asked[-1:]), attached)
        return _begun(conversation, Receipt.of(run), prompt)


def resume(user: User, prompt: Prompt) -> Begun | None:
    """If the history is an earlier request's, then its calls, then their results, go on with that run.

    That keeps what the caller never saw: the results of the server's own tools, and signed thinking.
    """
    news = supplied.news(prompt.history)
    results = _results(news)
    if not news or len(results) != len(news):
        return None
    asked = Approval.objects.filter(pk__in=results).values("conversation")
    with writing():
        conversation = Conversation.objects.visible_to(user).select_for_update().filter(pk__in=asked).first()
        if conversation is None or not (calls := _awaited(conversation, results)):
            return None
        run = calls[0].call.run
        if not (run and run.history_digest == prompt.digest(prompt.history[: -len(news) - 1])):
            return None
        return _give(conversation, calls, results, prompt)


def go_on(user: User, conversation_id: str, prompt: Prompt, news: Sequence[Said]) -> Begun:
    """In a stored conversation, which is the history. `news` are what follows the prompt's last reply."""
    asked = [said for said in news if isinstance(said, Asked)]
    results = _results(news)
    with writing():
        conversation = queries.find(user, conversation_id, lock=True)
        if len(asked) < len(news):
            if len(asked) + len(results) < len(news) or not (calls := _awaited(conversation, results)):
                raise Invalid(
                    "messages: the tool messages must answer exactly the calls that wait for a result."
                )
            begun = _give(conversation, calls, results, prompt)
            if asked:
                actions.send(
                    user, replace(_question(prompt, asked), conversation_id=conversation.id, steer=True)
                )
            return begun
        if not asked:
            raise Invalid("messages: with X-Session-Id, the last must be a user's or a tool's.")
        # Its client has moved on, and the new message would wait a day behind it.
        for left in (
            conversation.runs.unfinished().filter(status=Run.Status.WAITING).exclude(history_digest="")
        ):
            ending.end(conversation, left)
        receipt = actions.send(user, replace(_question(prompt, asked), conversation_id=conversation.id))
        return _begun(queries.find(user, conversation.id), receipt, prompt)


def _changes(prompt: Prompt) -> Changes:
    return Changes(agent=prompt.agent, model=prompt.model, instructions=prompt.instructions)


def _question(prompt: Prompt, asked: Sequence[Asked]) -> actions.Question:
    return actions.Question(
        content="\n\n".join(filter(None, (said.text for said in asked))),
        attachments=[key for said in asked for key in said.uploads],
        agent=prompt.agent,
        model=prompt.model,
        instructions=prompt.instructions,
        wishes=prompt.wishes,
    )


def _results(news: Sequence[Said]) -> dict[UUID, str]:
    results = {}
    for said in news:
        with suppress(ValueError):
            if isinstance(said, Returned):
                results[UUID(said.key.removeprefix(_KEY_PREFIX))] = said.text
    return results


def _awaited(conversation: Conversation, results: Mapping[UUID, str]) -> list[Approval]:
    """The calls that wait, if these are the results of all of them and of no others."""
    calls = list(conversation.approvals.unanswered().select_related("call__run").order_by("call__seq"))
    return calls if {each.call_id for each in calls} == results.keys() else []


def _give(
    conversation: Conversation, calls: Sequence[Approval], results: Mapping[UUID, str], prompt: Prompt
) -> Begun:
    run = calls[0].call.run
    assert run
    receipt = replace(Receipt.of(run), after=conversation.seq)
    for each in calls:
        client_tools.resolve(conversation, each, results[each.call_id])
    last = run.messages.filter(role="tool").latest("seq")
    run.wishes = wishes.dump(replace(prompt.wishes, after_call=last.id))
    run.save(update_fields=["wishes"])
    return replace(_begun(conversation, receipt, prompt), spent=usage_of(run))


def _begun(conversation: Conversation, receipt: Receipt, prompt: Prompt) -> Begun:
    if prompt.wishes.tools:
        Run.objects.filter(pk=receipt.run_id).update(history_digest=prompt.digest(prompt.history))
    agent = conversation.agent or defaults.assistant(conversation.tenant_id)
    return Begun(receipt, prompt.wishes.schema is not None or agent.output_schema is not None, Usage())
