"""Read-only links to conversations."""

import secrets
from typing import Self
from uuid import uuid4

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from chatapp.core import limits
from chatapp.models.accounts import User
from chatapp.models.conversations import Conversation


def new_key() -> str:
    return secrets.token_hex(20)


class ShareQuerySet(models.QuerySet["Share"]):
    def visible_to(self, user: User) -> Self:
        """Their own. Another's is opened by its key, and never listed."""
        return self.filter(conversation__in=Conversation.objects.visible_to(user))


class Share(models.Model):
    """Revoking it deletes it."""

    class Audience(models.TextChoices):
        TENANT = "tenant", _("Your organisation")
        PUBLIC = "public", _("Anyone with the link")

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    key = models.CharField(max_length=40, unique=True, default=new_key, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="shares")
    title = models.CharField(max_length=limits.TITLE_CHARS, blank=True)
    audience = models.CharField(max_length=10, choices=Audience, default=Audience.TENANT)
    with_instructions = models.BooleanField(default=False)
    with_thinking = models.BooleanField(default=False)
    with_tools = models.BooleanField(default=False)
    message_count = models.PositiveIntegerField("messages", default=0)
    chars = models.PositiveIntegerField(default=0, help_text="The length of its record.")
    created_at = models.DateTimeField("shared", default=timezone.now)
    # Last, because SQLite reads through a long value to reach the columns after it.
    record = models.TextField(editable=False, help_text="As JSON: all that a reader gets of the messages.")

    objects = ShareQuerySet.as_manager()

    class Meta:
        verbose_name = "shared link"
        ordering = ["-created_at", "-id"]
        indexes = [models.Index(fields=["created_at", "id"], name="shares_by_time")]

    def __str__(self) -> str:
        return self.title or "New chat"

    @property
    def path(self) -> str:
        return f"/s/{self.key}/"
