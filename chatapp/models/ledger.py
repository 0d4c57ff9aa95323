"""The usage ledger. It holds no text, and outlives the conversations and users that it counts."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from chatapp.core import limits
from chatapp.models.accounts import ApiToken, Tenant, User


class ModelCall(models.Model):
    class Purpose(models.TextChoices):
        ANSWER = "answer"
        SUMMARY = "summary"
        TITLE = "title"
        TOPIC = "topic", "Topic check"
        JUDGE = "judge"

    key = models.UUIDField(default=uuid4, editable=False)
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    token = models.ForeignKey(ApiToken, models.SET_NULL, null=True, related_name="+")
    conversation_id = models.UUIDField(null=True, db_index=True)
    run_id = models.UUIDField(null=True, help_text="A member's own, for a member's call.")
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
    cost_nanos = models.BigIntegerField(default=0, help_text="In billionths of the prices' unit.")
    error_code = models.CharField(max_length=20, blank=True)

    def __str__(self) -> str:
        return f"Call of {self.model_name}"
