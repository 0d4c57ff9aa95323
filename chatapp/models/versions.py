"""What agents were."""

from django.db import models
from django.utils import timezone

from chatapp.core import limits
from chatapp.models.accounts import Tenant, User
from chatapp.models.agents import Agent


class AgentVersion(models.Model):
    """Written once, by `agents.versions`."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField("version")
    # Text, because PostgreSQL's jsonb would reorder the keys and respell the numbers.
    snapshot = models.TextField(help_text="The agent's fields and members, as JSON.")
    changed = models.JSONField(default=list, help_text="The fields that differ from the version before.")
    note = models.CharField("how", max_length=limits.NAME_CHARS)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", verbose_name="by")
    created_at = models.DateTimeField("made", default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"{self.agent}, version {self.number}"
