"""What shields have caught, without the text."""

from django.db import models
from django.utils import timezone

from chatapp.core import limits
from chatapp.models.accounts import Tenant
from chatapp.models.conversations import Conversation


class ShieldHit(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+", db_index=False)
    conversation = models.ForeignKey(
        Conversation, models.CASCADE, null=True, related_name="+", help_text="None if nothing was stored."
    )
    agent_name = models.CharField("agent", max_length=limits.NAME_CHARS)
    rule = models.CharField(max_length=limits.NAME_CHARS)
    place = models.CharField("found in", max_length=20)
    count = models.PositiveIntegerField(default=1)
    failed = models.BooleanField(default=False, help_text="The check itself could not be made.")
    created_at = models.DateTimeField("when", default=timezone.now)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["tenant", "-id"], name="hits_of_tenant")]

    def __str__(self) -> str:
        return f"{self.rule} in {self.agent_name}"
