"""Who did what."""

from django.db import models
from django.utils import timezone


class AuditEntry(models.Model):
    tenant = models.ForeignKey(
        "chatapp.Tenant", models.DO_NOTHING, null=True, db_constraint=False, related_name="+"
    )
    actor_name = models.CharField(max_length=200, blank=True)
    action = models.CharField(max_length=50)
    details = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.action
