"""What answers drew from the documents, and what they could not."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from chatapp.core import limits
from chatapp.models.conversations import Conversation, Message


class Source(models.Model):
    """A passage that a turn retrieved. It is a copy, and so outlives its document."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="sources")
    question = models.ForeignKey(Message, models.DO_NOTHING, related_name="sources", db_index=False)
    number = models.PositiveIntegerField(help_text="What a citation says. The same in each turn.")
    key = models.CharField(max_length=32, help_text="A digest of its place and text.")
    collection_id = models.UUIDField(null=True)
    document_id = models.UUIDField(null=True)
    path = models.TextField()
    heading = models.TextField(blank=True)
    page = models.PositiveIntegerField(null=True)
    first_line = models.PositiveIntegerField()
    last_line = models.PositiveIntegerField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "number"], name="one_source_per_number")]

    def __str__(self) -> str:
        return f"[{self.number}] {self.path}"


class Gap(models.Model):
    """A question that an agent deflected, because its documents hold no answer."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="gaps")
    agent_name = models.CharField("agent", max_length=limits.NAME_CHARS)
    question = models.TextField()
    topics = models.JSONField(default=list)
    created_at = models.DateTimeField("asked", default=timezone.now)

    class Meta:
        verbose_name = "gap in the documents"
        verbose_name_plural = "gaps in the documents"
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["created_at", "id"], name="gaps_by_time")]

    def __str__(self) -> str:
        return self.question[:80]
