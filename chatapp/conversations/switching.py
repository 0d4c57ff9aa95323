"""Making another branch the current one."""

from uuid import UUID

from chatapp.conversations import branch, feedback, nested, queries, sessions, snapshots, versions
from chatapp.core.errors import Invalid, NotFound
from chatapp.events import log
from chatapp.events.records import MessageRecord, RunRecord
from chatapp.events.types import BranchChanged
from chatapp.models import Conversation, Message, User
from chatapp.models.transactions import writing

NO_SUCH_MESSAGE = "There is no such message."


def switch(user: User, message_id: str | UUID) -> Conversation:
    """Unless the current branch holds the message, take the one through it that was written to last."""
    with writing():
        conversation, message = lock_message(user, message_id)
        if branch.last_shared(conversation.head_id, message.id) != message.id:
            check_idle(conversation, "The branch cannot be changed")
            move(conversation, branch.newest_end(message.id))
        return conversation


def find_message(user: User, message_id: str | UUID) -> Message:
    """One of the tree's. A member's message stands for the call that it works for."""
    own = Message.objects.filter(conversation__in=Conversation.objects.visible_to(user))
    message = own.filter(pk=queries.parse_id(message_id, NO_SUCH_MESSAGE)).first()
    if message is None or (message.role, message.status) == ("user", "cancelled"):
        raise NotFound(NO_SUCH_MESSAGE)
    while message.parent_message:
        message = message.parent_message
    return message


def lock_message(user: User, message_id: str | UUID) -> tuple[Conversation, Message]:
    message = find_message(user, message_id)
    if message.status == "queued":
        raise Invalid("This message is still waiting its turn.")
    return queries.find(user, message.conversation_id, lock=True), message


def check_idle(conversation: Conversation, refused: str) -> None:
    if conversation.runs.unfinished().exists():
        raise Invalid(f"{refused} while an answer is being written. Wait for it, or stop it first.")


def move(conversation: Conversation, head_id: UUID | None) -> None:
    """End the current branch of a locked conversation at this message."""
    shared = branch.turn_up_to(branch.last_shared(conversation.head_id, head_id))
    # From the turn in which the branches part, whose runs differ too.
    rows = branch.ending_at(
        head_id,
        turns=snapshots.TURNS,
        chars=snapshots.CHARS,
        after_seq=shared[0].seq - 1 if shared else 0,
        count_images=True,
    )
    rows, runs = nested.with_members(rows, snapshots.CHARS)
    own = [row for row in rows if row.parent_message_id is None]
    runs += versions.runs_of(conversation, own)
    sessions.follow(conversation, head_id)
    changed = BranchChanged(
        head_id=head_id,
        after_message_id=own[0].previous_id if shared and own[0] == shared[0] else None,
        messages=list(map(MessageRecord.of, rows)),
        runs=[RunRecord.of(run) for run in sorted(runs, key=lambda run: run.seq)],
        sources=snapshots.sources_of(conversation, own),
        versions=versions.along(conversation, own, to_the_end=True),
        summary=sessions.current_summary(conversation),
        cleared_after=sessions.cleared_along(conversation, own),
        feedback=feedback.along(own),
    )
    log.record(conversation, changed)
    conversation.head_id = head_id
