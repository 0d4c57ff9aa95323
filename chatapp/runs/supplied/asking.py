"""Starting a run from a supplied history, or giving results to one that an earlier request left waiting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from chatapp.agents import assembly, chat_models, defaults
from chatapp.agents import queries as agents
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
from chatapp.models import Agent, Approval, Conversation, Run, User
from chatapp.models.transactions import writing
from chatapp.runs import actions, client_tools, queueing, wishes
from chatapp.runs.queueing import Receipt
from chatapp.runs.screening import Screen
from chatapp.runs.supplied import history as supplied
from chatapp.runs.supplied import waiting
from chatapp.runs.supplied.history import Asked, Returned, Said

_WRONG_RESULTS = "messages: the tool messages must answer exactly the calls that wait for a result."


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
    agent: str
    structured: bool
    """Whether the answer is JSON, which is not to be shown before it has been checked."""
    spent: Usage
    """By the run before this request."""


@dataclass(frozen=True)
class Screened:
    prompt: Prompt
    history: Sequence[Said]
    changes: Changes
    screen: Screen


def begin(user: User, prompt: Prompt, ready: Sequence[Said]) -> Begun:
    """`ready` is the prompt's history with its files uploaded."""
    return begin_screened(user, screened(user, prompt, ready))


def screened(user: User, prompt: Prompt, ready: Sequence[Said]) -> Screened:
    """Not to be called in a transaction."""
    screen = Screen.of(user, prompt.agent)
    return Screened(prompt, *_screened(screen, user, prompt, ready), screen)


def begin_screened(user: User, given: Screened) -> Begun:
    """In a new conversation. It is archived, since each request of a client's chat makes another."""
    prompt, ready, changes = given.prompt, given.history, given.changes
    asked = [said for said in ready if isinstance(said, Asked)]
    if not asked:
        raise Invalid("messages: none of them is a user's.")
    rows = supplied.rows(ready)
    questions = [row for row in rows if row.role == "user"]
    title = actions.title_for(asked[-1].text, [file.name for file in asked[-1].files])
    with writing():
        conversation = conversations.create(
            user, replace(changes, title=title, archived=True), is_eval=prompt.is_eval
        )
        given.screen.record(conversation)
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
            run = actions.post(conversation, _question(prompt, changes, asked[-1:]), attached)
        return _begun(conversation, Receipt.of(run), prompt)


def resume(user: User, prompt: Prompt) -> Begun | None:
    """If the history is an earlier request's, then its calls, then their results, go on with that run.

    That keeps what the caller never saw: the results of the server's own tools, and signed thinking.
    """
    news = supplied.news(prompt.history)
    if not (results := waiting.results_in(news)):
        return None
    screen = Screen.for_call(user, next(iter(results)))
    results = waiting.results_in(screen.swept("tool result", news, supplied.swept))
    asked = Approval.objects.filter(pk__in=results).values("conversation")
    with writing():
        conversation = Conversation.objects.visible_to(user).select_for_update().filter(pk__in=asked).first()
        if conversation is None or not (calls := waiting.calls_for(conversation, results)):
            return None
        run = calls[0].call.run
        same = run and run.history_digest == prompt.digest(prompt.history[: -len(news) - 1])
        if not same or len(results) != len(news):
            waiting.abandon(conversation.id)
            return None
        screen.record(conversation)
        return _give(conversation, calls, results, prompt)


def go_on(user: User, conversation_id: str, prompt: Prompt, news: Sequence[Said]) -> Begun:
    """In a stored conversation, which is the history. `news` are what follows the prompt's last reply."""
    news, changes = _screened(screen := Screen.of(user, prompt.agent, pk=conversation_id), user, prompt, news)
    asked = [said for said in news if isinstance(said, Asked)]
    results = waiting.results_in(news)
    with writing():
        conversation = queries.find(user, conversation_id, lock=True)
        screen.record(conversation)
        question = replace(_question(prompt, changes, asked), conversation_id=conversation.id)
        if len(asked) + len(results) < len(news):
            raise Invalid(_WRONG_RESULTS)
        if results and (calls := waiting.calls_for(conversation, results)):
            begun = _give(conversation, calls, results, prompt)
            if asked:
                actions.send_screened(user, actions.checked(replace(question, steer=True)), screen)
            return begun
        if results and not asked:
            return _try_again(user, conversation, prompt)
        if not asked:
            raise Invalid("messages: with X-Session-Id, the last must be a user's or a tool's.")
        if not waiting.come_late(conversation, results):
            raise Invalid(_WRONG_RESULTS)
        waiting.abandon(conversation.id)
        receipt = actions.send_screened(user, actions.checked(question), screen)
        return _begun(queries.find(user, conversation.id), receipt, prompt)


def _screened(
    screen: Screen, user: User, prompt: Prompt, said: Sequence[Said]
) -> tuple[Sequence[Said], Changes]:
    """The prompt itself stays as it came, since a later request is known by its digest."""
    screen.attachments(user, [key for each in said if isinstance(each, Asked) for key in each.uploads])
    instructions = prompt.instructions and screen.text("instructions", prompt.instructions)
    changes = Changes(agent=prompt.agent, model=prompt.model, instructions=instructions)
    return screen.swept("message", said, supplied.swept), changes


def _question(prompt: Prompt, changes: Changes, asked: Sequence[Asked]) -> actions.Question:
    return actions.Question(
        content="\n\n".join(filter(None, (said.text for said in asked))),
        attachments=[key for said in asked for key in said.uploads],
        agent=changes.agent,
        model=changes.model,
        instructions=changes.instructions,
        wishes=prompt.wishes,
    )


def _try_again(user: User, conversation: Conversation, prompt: Prompt) -> Begun:
    """The run failed after it had taken these results, and its caller has nothing else to send."""
    run = conversation.runs.filter(parent=None).order_by("seq").last()
    if not (run and run.status == Run.Status.FAILED and run.history_digest == prompt.digest(prompt.history)):
        raise Invalid(_WRONG_RESULTS)
    return _begun(conversation, actions.retry(user, run.id, wishes=prompt.wishes), prompt)


def _give(
    conversation: Conversation, calls: Sequence[Approval], results: Mapping[UUID, str], prompt: Prompt
) -> Begun:
    run = calls[0].call.run
    assert run
    # Its rounds begin anew, so it could go on for ever with what staff have withdrawn.
    agents.check_run(conversation.user, run.agent, run.model)
    receipt = replace(Receipt.of(run), after=conversation.seq)
    for each in calls:
        client_tools.resolve(conversation, each, results[each.call_id])
    last = run.messages.filter(role="tool").latest("seq")
    run.wishes = wishes.dump(replace(prompt.wishes, after_call=last.id))
    run.save(update_fields=["wishes"])
    return replace(_begun(conversation, receipt, prompt), spent=usage_of(run))


def _begun(conversation: Conversation, receipt: Receipt, prompt: Prompt) -> Begun:
    if prompt.wishes.tools or isinstance(prompt.history[-1], Returned):
        Run.objects.filter(pk=receipt.run_id).update(history_digest=prompt.digest(prompt.history))
    agent = conversation.agent or defaults.assistant(conversation.tenant_id)
    if prompt.wishes.must_call and not _calls_tools(agent, conversation):
        raise Invalid(f"tool_choice: the agent {agent.name} or its model calls no tools.")
    structured = prompt.wishes.schema is not None or agent.output_schema is not None
    return Begun(receipt, agent.name, structured, Usage())


def _calls_tools(agent: Agent, conversation: Conversation) -> bool:
    if agent.kind == Agent.Kind.COUNCIL:  # That depends on the winner.
        return True
    model = chat_models.resolve(conversation.tenant_id, conversation.model_id or agent.model_id)
    return assembly.rounds_of(agent, model) > 0
