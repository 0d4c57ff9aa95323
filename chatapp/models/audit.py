"""Who did what."""

from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from chatapp.core import limits


class AuditEntry(models.Model):
    """Triggers refuse to change or delete one. It copies the names that it needs, and so outlives them."""

    class Topic(models.TextChoices):
        SIGN_INS = "sign_ins", "Sign-ins"
        READING = "reading", "Reading transcripts"
        EXPORTS = "exports", "Exports"
        RIGHTS = "rights", "Users and rights"
        SETUP = "setup", "Agents and providers"
        APPROVALS = "approvals", "Approvals"
        CONVERSATIONS = "conversations", "Conversations"
        OTHER = "other", "Other"

    tenant = models.ForeignKey(
        "chatapp.Tenant", models.DO_NOTHING, null=True, db_constraint=False, db_index=False, related_name="+"
    )
    tenant_name = models.CharField(max_length=50, blank=True)
    actor_id = models.BigIntegerField(null=True)
    actor_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    by_superuser = models.BooleanField(default=False)
    action = models.CharField(max_length=100)
    topic = models.CharField(max_length=20, choices=Topic, default=Topic.OTHER)
    subject_type = models.CharField(max_length=50, blank=True)
    subject_id = models.CharField(max_length=64, blank=True)
    subject_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    details = models.JSONField(default=dict)
    created_at = models.DateTimeField("time", default=timezone.now)

    class Meta:
        verbose_name = "audit entry"
        verbose_name_plural = "audit entries"
        indexes = [
            models.Index(fields=["created_at", "id"], name="audit_of_all"),
            models.Index(fields=["topic", "created_at", "id"], name="audit_of_topic"),
            models.Index(fields=["tenant", "created_at", "id"], name="audit_of_tenant"),
            models.Index(fields=["tenant", "topic", "created_at", "id"], name="audit_of_tenant_and_topic"),
            models.Index(fields=["subject_id", "created_at"], name="audit_of_subject"),
            models.Index(Lower("subject_name"), name="audit_by_subject_name"),
            models.Index(Lower("actor_name"), name="audit_by_actor_name"),
        ]

    def __str__(self) -> str:
        return f"Entry {self.pk}"
