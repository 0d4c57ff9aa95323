"""A conversation and all that it holds.

Rows inside one conversation point at each other with DO_NOTHING: they only ever go together, and so a
delete is one statement a table, however long the conversation.
"""

from typing import Self, get_args
from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.dispatch import Signal
from django.utils import timezone

from chatapp.core import limits
from chatapp.engine.messages import MessageStatus, Phase, Source, ToolStatus
from chatapp.models.accounts import ApiToken, Tenant, User
from chatapp.models.agents import Agent
from chatapp.models.hints import Common
from chatapp.models.listing import Folder
from chatapp.models.providers import ChatModel

REDACTED = "[Removed by staff]"
"""What stands in place of redacted text. Models refuse an empty message."""

redacted = Signal()
"""Sent inside a redaction's transaction, once for each conversation, to whoever has made copies of messages.

It has `conversation`, `message_ids` (all that were changed), and `scrub`, which takes a text or a JSON value
and gives it back without what was removed.
"""


def _choices(literal: object) -> list[tuple[str, str]]:
    return [(value, value.replace("_", " ").capitalize()) for value in get_args(literal)]


class ConversationQuerySet(models.QuerySet["Conversation"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(user=user, tenant=user.tenant_id)

    def overseen_by(self, staff: User) -> Self:
        """Those that they may read and manage in the console."""
        if not staff.has_role(User.Role.ADMINISTRATOR, User.Role.SUPPORT):
            return self.none()
        if staff.is_superuser:
            return self
        return self.filter(Common(Q(tenant=staff.tenant_id)), user__is_superuser=False)


class _NotDeleted(models.Manager["Conversation"]):
    def get_queryset(self) -> models.QuerySet["Conversation"]:
        return super().get_queryset().filter(deleted_at=None)


ConversationManager = _NotDeleted.from_queryset(ConversationQuerySet)


class Conversation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    tenant = models.ForeignKey(Tenant, models.PROTECT, related_name="conversations", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="conversations", db_index=False)
    title = models.CharField(max_length=limits.TITLE_CHARS, blank=True)
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="conversations")
    model = models.ForeignKey(ChatModel, models.SET_NULL, null=True, blank=True, related_name="+")
    instructions = models.TextField(blank=True, help_text="Given to the model after the agent's own.")
    title_is_provisional = models.BooleanField(default=False, help_text="A model may replace it.")
    title_due = models.BooleanField(default=False, help_text="There is an answer to write a title from.")
    archived = models.BooleanField(default=False)
    pinned = models.BooleanField(default=False)
    folder = models.ForeignKey(
        Folder, models.SET_NULL, null=True, blank=True, related_name="conversations", db_index=False
    )
    running = models.BooleanField(default=False, help_text="It has an unfinished run.")
    waiting = models.BooleanField(default=False, help_text="It has an open approval.")
    unread = models.BooleanField(default=False)
    deleted_at = models.DateTimeField(null=True, help_text="It is hidden, and will soon be erased.")
    is_eval = models.BooleanField("evaluation", default=False, help_text="Made by a test, not by a person.")
    # Nullable, so that SQLite could add them without copying the table.
    locked_at = models.DateTimeField(null=True, help_text="Staff have closed it to further messages.")
    flagged_at = models.DateTimeField(null=True)
    flag_note = models.TextField(null=True, help_text="For staff alone.")  # noqa: DJ001
    always_approved = models.JSONField(default=list, blank=True, help_text="Tools that no longer ask here.")
    head = models.ForeignKey(
        "Message", models.DO_NOTHING, null=True, related_name="+", help_text="The end of the current branch."
    )
    has_sources = models.BooleanField(default=False, help_text="Saves most conversations a query.")
    seq = models.BigIntegerField(default=0, help_text="The number of the log's last event.")
    branched_seq = models.BigIntegerField(default=0, help_text="The event that last changed the branch.")
    pruned_seq = models.BigIntegerField(default=0, help_text="The log's events up to this one are gone.")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    objects = ConversationManager()
    with_deleted = ConversationQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["user", "-updated_at", "-id"], name="conversations_of_user"),
            models.Index(fields=["tenant", "-updated_at"], name="conversations_of_tenant"),
            models.Index(fields=["-updated_at", "-id"], name="conversations_of_all"),
            *(
                models.Index(
                    fields=[owner, "-updated_at", "-id"], condition=only, name=f"conversations_{name}"
                )
                for name, owner, only in [
                    ("recent", "user", Q(archived=False, pinned=False, folder=None, is_eval=False)),
                    ("pinned", "user", Q(archived=False, pinned=True)),
                    ("archived", "user", Q(archived=True)),
                    ("in_folder", "folder", Q(folder__isnull=False)),
                ]
            ),
            models.Index(fields=["agent", "-updated_at", "-id"], name="conversations_of_agent"),
            *(
                models.Index(fields=["tenant", "-updated_at", "-id"], condition=only, name=f"tenants_{name}")
                for name, only in [
                    ("flagged", Q(flagged_at__isnull=False)),
                    ("locked", Q(locked_at__isnull=False)),
                    ("evals", Q(is_eval=True)),
                    ("archived", Q(archived=True)),
                ]
            ),
            models.Index(
                fields=["folder", "waiting", "running", "unread"],
                condition=Q(running=True) | Q(unread=True),
                name="conversations_lively",
            ),
            models.Index(fields=["updated_at"], condition=Q(title_due=True), name="conversations_to_title"),
            models.Index(
                fields=["deleted_at"], condition=Q(deleted_at__isnull=False), name="conversations_deleted"
            ),
        ]

    def __str__(self) -> str:
        return self.title or "New chat"


class Session(models.Model):
    """One agent's working context inside a conversation."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="sessions")
    seq = models.BigIntegerField(help_text="How far the log went when it was opened.")
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    parent = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="children")
    starts_after = models.ForeignKey(
        "Message",
        models.DO_NOTHING,
        null=True,
        related_name="+",
        help_text="The model sees nothing up to this message: the history was cleared there.",
    )
    summary = models.TextField(blank=True)
    summary_after = models.ForeignKey(
        "Message",
        models.DO_NOTHING,
        null=True,
        related_name="+",
        help_text="The summary covers all up to this message.",
    )
    left_out_after = models.ForeignKey(
        "Message",
        models.DO_NOTHING,
        null=True,
        related_name="+",
        help_text="The last request had no room for what lies between the summary and this message.",
    )
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Session {self.id.hex[:8]}"


class RunQuerySet(models.QuerySet["Run"]):
    def unfinished(self) -> Self:
        """Not those of members, which are worked on, stopped and resumed as part of their root."""
        return self.filter(finished_seq=None, parent=None)


class Run(models.Model):
    """The work of answering one message. It survives the socket that asked and the process that ran it."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting"
        COMPLETED = "completed"
        CANCELLED = "cancelled"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="runs", db_index=False)
    seq = models.BigIntegerField(help_text="The event that announced it; runs start in this order.")
    question = models.ForeignKey(
        "Message",
        models.DO_NOTHING,
        related_name="answers",
        help_text="For a member's run, the call that asked.",
    )
    after = models.ForeignKey(
        "Message",
        models.DO_NOTHING,
        null=True,
        related_name="+",
        help_text="Where a retry or a continuation took over. Empty for a run that begins an answer.",
    )
    root = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="descendants")
    parent = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="children")
    session = models.ForeignKey(Session, models.DO_NOTHING, null=True, related_name="runs")
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    token = models.ForeignKey(ApiToken, models.SET_NULL, null=True, related_name="+")
    client_id = models.CharField(max_length=limits.NAME_CHARS, null=True)  # noqa: DJ001 - NULLs never collide.
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    model = models.ForeignKey(ChatModel, models.SET_NULL, null=True, related_name="+")
    instructions = models.TextField(blank=True, help_text="The conversation's, until the run ends.")
    no_tools = models.BooleanField(default=False)
    wishes = models.TextField(blank=True, help_text="The caller's tools and the like, until the run ends.")
    history_digest = models.CharField(
        max_length=64, blank=True, help_text="Of the messages that its caller supplied, if it did."
    )
    steering = models.BooleanField(
        default=False, help_text="To be handed to the active run at its next step."
    )
    encrypted_mcp_headers = models.TextField(blank=True, help_text="The caller's own, until the run ends.")
    source = models.CharField(max_length=12, choices=_choices(Source), default="agent")

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    attempt = models.PositiveIntegerField(default=0, help_text="Only this attempt may write.")
    crashes = models.PositiveIntegerField(default=0)
    lease_expires_at = models.DateTimeField(null=True)
    notice = models.TextField(blank=True, help_text="Why the answer is slow to come, while it is.")
    error_code = models.CharField(max_length=20, blank=True)
    error_message = models.TextField(blank=True)

    agent_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    agent_version = models.PositiveIntegerField(null=True)
    model_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    fallback_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    input_tokens = models.BigIntegerField(default=0, help_text="Its members' are included.")
    output_tokens = models.BigIntegerField(default=0)
    usage_estimated = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    finished_seq = models.BigIntegerField(null=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["conversation"],
                condition=Q(status__in=["running", "waiting"], parent=None),
                name="one_active_run",
            ),
            models.UniqueConstraint(fields=["user", "client_id"], name="one_run_per_client_id"),
        ]
        indexes = [
            models.Index(fields=["conversation", "finished_seq"], name="runs_of_conversation"),
            models.Index(fields=["status"], condition=Q(finished_seq=None), name="unfinished_runs"),
            models.Index(fields=["model_name", "conversation"], name="runs_of_model"),
            models.Index(
                fields=["fallback_name"], condition=Q(fallback_name__gt=""), name="runs_of_fallback"
            ),
            models.Index(fields=["conversation"], condition=Q(status="failed"), name="failed_runs"),
            models.Index(fields=["conversation"], condition=Q(status="cancelled"), name="stopped_runs"),
        ]

    def __str__(self) -> str:
        return f"Run {self.id.hex[:8]}"


class Message(models.Model):
    """While it streams, its text lives in the log; it is written here once, at the end."""

    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"
        TOOL = "tool"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages")
    seq = models.BigIntegerField(help_text="The event that gave it its place.")
    run = models.ForeignKey(Run, models.DO_NOTHING, null=True, related_name="messages")
    previous = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="following")
    parent_message = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="children")
    step_id = models.UUIDField(null=True, help_text="Shared by the text and calls of one model response.")
    role = models.CharField(max_length=10, choices=Role)
    status = models.CharField(max_length=12, choices=_choices(MessageStatus))
    phase = models.CharField(max_length=10, choices=_choices(Phase), blank=True)
    source = models.CharField(max_length=12, choices=_choices(Source), default="agent")
    member_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    content = models.TextField(blank=True)
    thinking = models.TextField(blank=True)
    truncated = models.BooleanField(default=False)
    steered = models.BooleanField(default=False, help_text="A user's message that joined a run under way.")
    output = models.TextField(blank=True, help_text="As JSON: a structured answer, a ballot or a tally.")
    citations = models.TextField(blank=True, help_text="The sources that it cites, as JSON.")
    attachments = models.TextField(blank=True, help_text="What a user's message came with, as JSON.")
    images = models.TextField(blank=True, help_text="A tool's, as JSON.")
    # Nullable, so that SQLite could add it without copying the table.
    memo = models.TextField(null=True, help_text="For its vendor alone, as signed thinking is.")  # noqa: DJ001
    redacted_at = models.DateTimeField(null=True)
    original_id = models.UUIDField(null=True, help_text="In a fork or a copy, the message that came first.")
    tool_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    # Text, because PostgreSQL's jsonb would reorder the keys and respell the numbers.
    tool_arguments = models.TextField(blank=True)
    tool_status = models.CharField(max_length=10, choices=_choices(ToolStatus), blank=True)
    duration_ms = models.PositiveIntegerField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(
                fields=["original_id"], condition=Q(original_id__isnull=False), name="copied_messages"
            )
        ]

    def __str__(self) -> str:
        return f"{self.role} message {self.id.hex[:8]}"

    @property
    def is_question(self) -> bool:
        """Whether it begins a turn."""
        return self.role == self.Role.USER and not self.steered


class ApprovalQuerySet(models.QuerySet["Approval"]):
    def open(self) -> Self:
        return self.filter(decided_at=None, for_client=False)

    def unanswered(self) -> Self:
        return self.filter(decided_at=None, for_client=True)

    def unheeded(self) -> Self:
        """Decided, but the run has not acted on it yet."""
        return self.filter(decided_at__isnull=False, call__tool_status="waiting")


class Approval(models.Model):
    """A tool call that needs the user's yes. The first decision stands.

    If it is `for_client`, it needs the client's result: `reason` is that, and `approved` its success.
    """

    call = models.OneToOneField(Message, models.DO_NOTHING, primary_key=True, related_name="approval")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="approvals")
    expires_at = models.DateTimeField()
    for_client = models.BooleanField(default=False)
    approved = models.BooleanField(null=True)
    reason = models.TextField(blank=True)
    decided_at = models.DateTimeField(null=True)

    objects = ApprovalQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["expires_at"], condition=Q(decided_at=None), name="open_approvals")]

    def __str__(self) -> str:
        return f"Approval {self.call_id.hex[:8]}"


class Event(models.Model):
    """One entry of a conversation's log, kept as the very frame that clients receive."""

    pk = models.CompositePrimaryKey("conversation_id", "seq")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="events", db_index=False)
    seq = models.BigIntegerField()
    frame = models.TextField()

    def __str__(self) -> str:
        return f"Event {self.seq}"
