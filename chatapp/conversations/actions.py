"""Changing a conversation. Deleting one is in `runs.actions`, since its runs must stop first."""

from dataclasses import dataclass
from uuid import UUID

from chatapp.accounts import tester
from chatapp.agents import chat_models
from chatapp.agents import queries as agents
from chatapp.conversations import queries, sessions
from chatapp.core import limits
from chatapp.core.errors import Invalid, NotFound, TooLarge
from chatapp.core.text import clean
from chatapp.events import lists, log
from chatapp.events.types import HistoryCleared
from chatapp.models import Agent, ChatModel, Conversation, Run, User
from chatapp.models.inserting import insert
from chatapp.models.transactions import writing

# A message that waits keeps what it was sent with, whatever later messages name.
_KEPT_BY_RUNS = ("agent", "model", "instructions")
_MOST_APPROVED = 1_000


@dataclass(frozen=True, kw_only=True)
class Changes:
    """None leaves a setting as it is. An empty `model` goes back to the agent's."""

    title: str | None = None
    title_is_provisional: bool = False
    agent: str | None = None
    model: str | None = None
    instructions: str | None = None
    archived: bool | None = None
    always_approved: list[str] | None = None


def create(user: User, settings: Changes, *, is_eval: bool = False) -> Conversation:
    conversation = new(user, settings, is_eval=is_eval)
    with writing():
        insert(conversation)
        lists.note(user.pk, [conversation.id])
    return conversation


def new(user: User, settings: Changes, *, is_eval: bool = False) -> Conversation:
    """Checked, but not stored yet."""
    conversation = Conversation(tenant_id=user.tenant_id, user=user, is_eval=is_eval)
    apply(conversation, settings)
    if conversation.agent is None:
        conversation.agent = agents.find(user, None)
    return conversation


def update(conversation_id: UUID, changes: Changes) -> None:
    """The caller has checked access."""
    with writing():
        conversation = log.lock(conversation_id)
        save(conversation, changed := apply(conversation, changes))
        if ahead := {field: getattr(conversation, field) for field in changed if field in _KEPT_BY_RUNS}:
            conversation.runs.filter(status=Run.Status.QUEUED).update(**ahead)


def clear_history(conversation_id: UUID) -> None:
    """Open a new session: the transcript and the instructions stay, but the model starts afresh."""
    with writing():
        conversation = log.lock(conversation_id)
        if conversation.runs.unfinished().exists():
            raise Invalid("The history cannot be cleared while an answer is being written. Stop it first.")
        head_id = conversation.head_id
        if head_id and head_id not in sessions.clearings(conversation):
            conversation.sessions.create(
                seq=conversation.seq, agent_id=conversation.agent_id, starts_after_id=head_id
            )
            log.record(conversation, HistoryCleared(after_message_id=head_id))


def apply(conversation: Conversation, changes: Changes) -> list[str]:
    """Check the changes and make them in memory. Returns the fields that differ, for `save`."""
    values: dict[str, object] = {}
    if changes.title is not None:
        values["title"] = " ".join(_bounded("title", changes.title, limits.TITLE_CHARS).split())
        values["title_is_provisional"] = changes.title_is_provisional
    if changes.instructions is not None:
        values["instructions"] = _bounded("instructions", changes.instructions, limits.INSTRUCTIONS_CHARS)
    # Naming what it has changes nothing. If that has been withdrawn, the run is refused in plainer words.
    if changes.agent is not None and not _is_named(conversation.agent, changes.agent):
        values["agent"] = agents.find(conversation.user, clean(changes.agent))
    if changes.model is not None:
        values["model"] = _model(conversation, clean(changes.model))
    if changes.archived is not None:
        values["archived"] = changes.archived
    if (tools := changes.always_approved) is not None:
        if len(tools) > _MOST_APPROVED:
            raise TooLarge(f"always_approved: holds up to {_MOST_APPROVED:,} tools.")
        values["always_approved"] = sorted({_bounded("always_approved", t, limits.NAME_CHARS) for t in tools})
    changed = [field for field, value in values.items() if getattr(conversation, field) != value]
    for field in changed:
        setattr(conversation, field, values[field])
    if "agent" in changed and not tester.is_tester(conversation.user):
        agents.check_choice(conversation.agent)
    if "model" in changed:
        chat_models.check_choice(conversation.model)
    if (changes.instructions or "").strip():
        agent = conversation.agent or agents.find(conversation.user, None)
        if not agent.user_instructions:
            raise Invalid(f"instructions: the agent {agent.name!r} takes none but its own.")
    return changed


def save(conversation: Conversation, changed: list[str]) -> None:
    if changed:
        conversation.save(update_fields=changed)
        log.record(conversation, queries.settings_of(conversation))


def _model(conversation: Conversation, name: str) -> ChatModel | None:
    try:
        return agents.find_model(conversation.user, name) if name else None
    except NotFound:
        if _is_named(conversation.model, name):
            return conversation.model
        raise


def _is_named(row: Agent | ChatModel | None, name: str) -> bool:
    return row is not None and row.name == name


def _bounded(field: str, text: str, limit: int) -> str:
    if len(text) > limit:
        raise TooLarge(f"{field}: holds up to {limit:,} characters, and this has {len(text):,}.")
    return clean(text)
