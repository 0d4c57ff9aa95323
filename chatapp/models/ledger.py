"""The usage ledger. It holds no text, and outlives the conversations and users that it counts."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from chatapp.core import limits
from chatapp.models.accounts import ApiToken, Tenant, User


class CallFigures(models.Model):
    class Purpose(models.TextChoices):
        ANSWER = "answer"
        SUMMARY = "summary"
        TITLE = "title"
        TOPIC = "topic", "Topic check"
        JUDGE = "judge"

    key = models.UUIDField(default=uuid4, editable=False, unique=True)
    run_id = models.UUIDField(null=True, help_text="A member's own, for a member's call.")
    root_run_id = models.UUIDField(null=True, help_text="The run that answers the user.")
    agent_name = models.CharField("agent", max_length=limits.NAME_CHARS, blank=True)
    model_name = models.CharField("model", max_length=limits.NAME_CHARS)
    purpose = models.CharField(max_length=10, choices=Purpose)
    is_eval = models.BooleanField("evaluation", default=False)
    started_at = models.DateTimeField(default=timezone.now)
    first_token_ms = models.PositiveIntegerField(null=True)
    duration_ms = models.PositiveIntegerField(default=0)
    input_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)
    estimated = models.BooleanField(default=False)
    error_code = models.CharField(max_length=20, blank=True)

    class Meta:
        abstract = True


class ModelCall(CallFigures):
    """Written once, when the call has ended. Its `error_code` is a run's, or `cancelled` after a stop."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)
    token = models.ForeignKey(ApiToken, models.SET_NULL, null=True, related_name="+")
    conversation_id = models.UUIDField(null=True, db_index=True)
    cost_nanos = models.BigIntegerField(default=0, help_text="In billionths of the prices' unit.")

    class Meta:
        indexes = [
            models.Index(fields=["started_at", "id"], name="calls_by_time"),
            models.Index(fields=["tenant", "started_at", "id"], name="calls_of_tenant"),
            models.Index(fields=["user", "started_at", "id"], name="calls_of_user"),
        ]

    def __str__(self) -> str:
        return f"Call of {self.model_name}"


class Reservation(CallFigures):
    """A call that is under way, or waits for room in a budget. It becomes a `ModelCall`, after a crash too.

    It has no foreign keys: a user may be deleted while their call goes on.
    """

    tenant_id = models.BigIntegerField(db_index=True)
    user_id = models.BigIntegerField(null=True)
    token_id = models.BigIntegerField(null=True)
    is_guest = models.BooleanField(default=False)
    conversation_id = models.UUIDField(null=True)
    input_price = models.DecimalField(max_digits=12, decimal_places=4, default=0)
    output_price = models.DecimalField(max_digits=12, decimal_places=4, default=0)
    output_cap = models.BigIntegerField(default=0)
    waiting = models.BooleanField(default=False)
    expires_at = models.DateTimeField(help_text="Its process puts this off for as long as it lives.")

    def __str__(self) -> str:
        return f"Reservation for {self.model_name}"
