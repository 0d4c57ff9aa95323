"""Test cases and their results."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from chatapp.core import limits
from chatapp.models.accounts import Tenant, User
from chatapp.models.agents import Agent
from chatapp.models.conversations import Conversation
from chatapp.models.providers import ChatModel


class CaseSet(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    name = models.CharField(max_length=limits.NAME_CHARS)
    description = models.CharField(max_length=500, blank=True)
    agent = models.ForeignKey(
        Agent,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="usual agent",
        help_text="The set is run against it, unless another is chosen.",
    )
    judge = models.ForeignKey(
        ChatModel,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The model that decides the checks which ask for a judge.",
    )

    class Meta:
        verbose_name = "test set"
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="one_set_per_name")]

    def __str__(self) -> str:
        return self.name


class Case(models.Model):
    """`evaluation.cases` says what `history` and `checks` hold."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    case_set = models.ForeignKey(
        CaseSet, models.CASCADE, related_name="cases", db_index=False, verbose_name="test set"
    )
    name = models.CharField(max_length=limits.NAME_CHARS)
    instructions = models.TextField(blank=True)
    history = models.JSONField("earlier turns", default=list, blank=True)
    question = models.TextField()
    checks = models.JSONField(default=list)
    # No foreign key: a case outlives the conversation that it was made from.
    source_id = models.UUIDField(null=True, db_index=True, editable=False)
    source_messages = models.JSONField(default=list, editable=False, help_text="The ids of those it copied.")
    source_user = models.ForeignKey(User, models.CASCADE, null=True, editable=False, related_name="+")
    created_at = models.DateTimeField("made", default=timezone.now, editable=False)

    class Meta:
        verbose_name = "test case"
        constraints = [models.UniqueConstraint(fields=["case_set", "name"], name="one_case_per_name")]

    def __str__(self) -> str:
        return self.name


class Evaluation(models.Model):
    """One set, run against one version of an agent."""

    class Status(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        STOPPED = "stopped"

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    case_set = models.ForeignKey(CaseSet, models.CASCADE, related_name="evaluations", verbose_name="test set")
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    agent_name = models.CharField("agent", max_length=limits.NAME_CHARS)
    agent_version = models.PositiveIntegerField("version")
    member_versions = models.JSONField(default=dict, help_text="By name, at every depth.")
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    stop_reason = models.TextField(blank=True)
    tended_at = models.DateTimeField(null=True, help_text="When a server last looked after it.")
    created_at = models.DateTimeField("started", default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["id"], condition=Q(status="running"), name="running_evaluations"),
        ]

    def __str__(self) -> str:
        return f"{self.case_set} on {self.agent_name}, version {self.agent_version}"


class CaseResult(models.Model):
    """It holds no copy of the answer, which is read from its conversation for as long as that lasts."""

    class Status(models.TextChoices):
        PENDING = "pending"
        ANSWERING = "answering"
        CHECKING = "checking"
        PASSED = "passed"
        FAILED = "failed"
        ERROR = "error"
        STOPPED = "stopped"

    UNDER_WAY = (Status.ANSWERING, Status.CHECKING)
    OPEN = (Status.PENDING, *UNDER_WAY)

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="results", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="results")
    case_digest = models.CharField(max_length=64, blank=True, help_text="Of the case as it was asked.")
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    conversation = models.ForeignKey(Conversation, models.SET_NULL, null=True, related_name="+")
    run_id = models.UUIDField(null=True)
    answer_id = models.UUIDField(null=True)
    checks = models.JSONField(default=list, help_text="The case's when it was asked, then with outcomes.")
    error = models.TextField(blank=True)
    model_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    tokens = models.BigIntegerField(default=0)
    duration_ms = models.PositiveIntegerField(null=True)
    attempt = models.PositiveIntegerField(default=0, help_text="Only this attempt at checking may write.")
    lease_expires_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["evaluation", "case"], name="one_result_per_case")]

    def __str__(self) -> str:
        return f"Result {self.pk}"


class Remarks(models.Model):
    """A judge's reasons may quote an evaluation's conversation, so they go when it goes."""

    conversation = models.OneToOneField(Conversation, models.CASCADE, primary_key=True, related_name="+")
    reasons = models.JSONField(help_text="One for each check, empty if no judge decided it.")

    def __str__(self) -> str:
        return f"Remarks on {self.conversation_id}"
