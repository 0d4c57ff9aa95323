"""What a person or a program can ask of runs. Every door calls these, and none adds a rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet, Sum
from django.db.models.functions import Length
from django.utils import timezone

from chatapp.agents import audience, defaults
from chatapp.conversations import actions as conversations
from chatapp.conversations import branch, queries, sessions, snapshots, versions
from chatapp.conversations.actions import Changes
from chatapp.core import limits
from chatapp.core.errors import Invalid, NotFound, RateLimited
from chatapp.core.text import shorten
from chatapp.engine.wishes import NONE, Wishes
from chatapp.events import lists, log
from chatapp.events.hub import hub
from chatapp.events.records import AttachmentRecord, MessageRecord
from chatapp.events.types import MessageComplete, MessageQueued, RunQueued
from chatapp.knowledge.attachments import sending
from chatapp.models import Attachment, Conversation, Run, User, lane
from chatapp.models.inserting import insert
from chatapp.models.prepared import prepared
from chatapp.models.transactions import borrow, writing
from chatapp.runs import ending, queueing, steering
from chatapp.runs.queueing import Receipt
from chatapp.runs.screening import Screen

_NO_SUCH_RUN = "There is no such run."
_TITLE_CHARS = 60


@dataclass(frozen=True, kw_only=True)
class Question:
    """`agent`, `model` and `instructions` become the conversation's, and stay for later messages."""

    content: str
    attachments: Sequence[sending.Given] = ()
    conversation_id: str | UUID | None = None
    client_id: str | None = None
    agent: str | None = None
    model: str | None = None
    instructions: str | None = None
    no_tools: bool = False
    steer: bool = False
    """If a run is under way, hand the message to it at its next step."""
    is_eval: bool = False
    mcp_headers: object = field(default=None, repr=False)
    wishes: Wishes = NONE


def send(user: User, question: Question) -> Receipt:
    """Store a message and the run that will answer it. A repeated `client_id` gets the first receipt."""
    question = checked(question)
    return _screen_and_send(user, question, Screen.of(user, question.agent, pk=question.conversation_id))


async def submit(caller: Callable[[], User], question: Question) -> Receipt:
    """`send` from the loop, with a commit that others share. `caller` authenticates, in a thread."""

    def unless_slow() -> Receipt | None:
        user, plain = caller(), checked(question)
        screen = Screen.of(user, plain.agent, pk=plain.conversation_id)
        return None if screen.has_rules else _screen_and_send(user, plain, screen)

    # Files and a shield's patterns can take long, and every writer would wait for them.
    receipt = None if question.attachments else await lane.through(unless_slow)
    return receipt or await borrow(lambda: send(caller(), question))


def _screen_and_send(user: User, question: Question, screen: Screen) -> Receipt:
    def store() -> Receipt:
        screened = replace(
            question,
            content=screen.text("message", question.content),
            instructions=question.instructions and screen.text("instructions", question.instructions),
            attachments=screen.attachments(user, question.attachments),
        )
        return send_screened(user, screened, screen)

    return queueing.once(user, question.client_id, store)


def send_screened(user: User, question: Question, screen: Screen) -> Receipt:
    """For a question that has been checked, and has passed `screen`."""
    with sending.prepared(user, question.attachments) as ready, writing():
        return _store(user, question, ready, screen)


def cancel(user: User, run_id: str | UUID) -> str:
    """Stop a run, or withdraw a message that waits. Returns the run's status; one that has ended keeps it."""
    with writing():
        conversation, run = _lock_run(user, run_id)
        if run.finished_seq is None:
            if run.parent_id:
                raise Invalid(f"A member's run cannot be stopped on its own. Stop {run.root_id}.")
            ending.end(conversation, run)
        return run.status


def steer(user: User, run_id: str | UUID) -> str:
    """Hand a message that waits to the active run, at its next step. Returns the status of its own run."""
    with writing():
        conversation, run = _lock_run(user, run_id)
        if run.question.status == "queued" and not run.steering:
            if MessageRecord.of(run.question).brings_documents:
                raise Invalid("A message with a large attachment cannot join a run. It waits its turn.")
            steering.ask(conversation, run)
        return run.status


def retry(user: User, run_id: str | UUID, mcp_headers: object = None, wishes: Wishes = NONE) -> Receipt:
    """Go on from a run that failed or was stopped. What it wrote stays, and its tools do not run again."""
    with writing():
        conversation, run = _lock_run(user, run_id)
        if run.parent_id:
            raise Invalid(f"A member's run cannot be retried on its own. Retry {run.root_id}.")
        if run.status not in (Run.Status.FAILED, Run.Status.CANCELLED) or run.question.status != "complete":
            raise Invalid("Only a run that failed or was stopped can be retried.")
        turn = branch.turn_up_to(conversation.head_id)
        own = [each for each in versions.runs_of(conversation, turn) if each.question_id == turn[0].id]
        if own[-1:] != [run] or conversation.runs.unfinished().exists():
            raise Invalid("Only a conversation's latest run can be retried.")
        if conversation.head_id in sessions.clearings(conversation):
            raise Invalid("The history was cleared after this run. Send the message again.")
        again = queueing.add(
            conversation,
            run.question_id,
            goes_on=True,
            no_tools=run.no_tools,
            mcp_headers=mcp_headers,
            wishes=wishes,
        )
        log.record(conversation, RunQueued(run_id=again.id, question_id=run.question_id))
        return Receipt.of(again)


def stop_all(conversation_id: UUID) -> int:
    """Cancel a conversation's unfinished runs, and count them. The caller has checked access."""
    with writing():
        conversation = log.lock(conversation_id)
        runs = list(conversation.runs.unfinished().order_by("seq"))
        for run in runs:
            ending.end(conversation, run)
        return len(runs)


def delete_conversation(conversation_id: UUID) -> None:
    """At once and for good, unlike `tidying`'s. The caller has checked access."""
    with writing():
        stop_all(conversation_id)
        lists.note(log.lock(conversation_id).user_id, [conversation_id])
        Conversation.objects.filter(pk=conversation_id).delete()
        transaction.on_commit(partial(hub.announce_deletion_from_thread, conversation_id))


def checked(question: Question) -> Question:
    content = queueing.checked_content(question.content, has_attachments=bool(question.attachments))
    return replace(question, content=content, client_id=queueing.checked_client_id(question.client_id))


def _store(user: User, question: Question, ready: Sequence[sending.Prepared], screen: Screen) -> Receipt:
    wanted = question.conversation_id
    conversation = None if wanted is None else queries.find(user, wanted, lock=True)
    attached = sending.take(user, ready) if ready else []
    title = title_for(question.content, [each.name for each in attached])
    changes = Changes(agent=question.agent, model=question.model, instructions=question.instructions)
    if not (conversation and conversation.title):
        changes = replace(changes, title=title, title_is_provisional=settings.MODEL_TITLES)
    if conversation is None:
        # Its first message will put it on the user's list.
        conversation = insert(conversations.new(user, changes, is_eval=question.is_eval))
        changed, unfinished = [], 0
    else:
        changed = conversations.apply(conversation, replace(changes, archived=False))
        unfinished = len(_unfinished(conversation))
    if unfinished:
        _check_room_to_wait(conversation, unfinished, question)
    run = post(conversation, question, attached, waits=bool(unfinished))
    conversations.save(conversation, changed)
    screen.record(conversation)
    return replace(Receipt.of(run), blank=snapshots.blank(conversation) if wanted is None else None)


@prepared
def _unfinished(conversation: Conversation) -> QuerySet[Run, UUID]:
    return Run.objects.unfinished().filter(conversation=conversation).values_list("pk", flat=True)


def title_for(content: str, attached: Sequence[str]) -> str:
    return shorten(content.strip() or ", ".join(attached), _TITLE_CHARS)


def post(
    conversation: Conversation, question: Question, attached: Sequence[Attachment], *, waits: bool = False
) -> Run:
    """Add a question that has been checked, and its run, to a locked conversation."""
    run = queueing.add(
        conversation,
        uuid4(),
        content=question.content,
        no_tools=question.no_tools,
        client_id=question.client_id,
        mcp_headers=question.mcp_headers,
        wishes=question.wishes,
    )
    message = MessageRecord(
        id=run.question_id,
        role="user",
        content=question.content,
        status="queued" if waits else "complete",
        run_id=run.id,
        previous_id=None if waits else conversation.head_id,
        created_at=timezone.now(),
        attachments=attach(attached, conversation, run.question_id) if attached else (),
    )
    announcement = MessageQueued if waits else MessageComplete
    log.record(conversation, announcement(run_id=run.id, message=message))
    if waits and question.steer and not message.brings_documents:
        steering.ask(conversation, run)
    return run


def attach(
    rows: Sequence[Attachment], conversation: Conversation, message_id: UUID
) -> tuple[AttachmentRecord, ...]:
    agent = conversation.agent or defaults.assistant(conversation.tenant_id)
    return sending.attach(rows, conversation, message_id, audience.of(agent, conversation.model_id))


def _check_room_to_wait(conversation: Conversation, unfinished: int, question: Question) -> None:
    if unfinished > limits.WAITING_MESSAGES:
        raise RateLimited(f"{limits.WAITING_MESSAGES} messages are already waiting in this conversation.")
    waiting = conversation.runs.unfinished().filter(question__status="queued")
    chars = waiting.aggregate(chars=Sum(Length("question__content"), default=0))["chars"]
    if chars + len(question.content) > limits.WAITING_CHARS:
        raise RateLimited(f"The messages that wait hold up to {limits.WAITING_CHARS:,} characters together.")


def _lock_run(user: User, run_id: str | UUID) -> tuple[Conversation, Run]:
    key = queries.parse_id(run_id, _NO_SUCH_RUN)
    owner = Run.objects.filter(pk=key).values("conversation")
    conversation = Conversation.objects.visible_to(user).select_for_update().filter(pk__in=owner).first()
    if conversation is None:
        raise NotFound(_NO_SUCH_RUN)
    conversation.user = user
    return conversation, Run.objects.get(pk=key)
