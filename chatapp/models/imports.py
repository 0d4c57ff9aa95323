"""Files that wait to be imported, and where imported conversations came from."""

from typing import Any
from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils import timezone

from chatapp.core import limits
from chatapp.models.accounts import User
from chatapp.models.conversations import Conversation
from chatapp.models.knowledge import leave_file


class Import(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        STOPPED = "stopped"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="imports")
    name = models.CharField(max_length=limits.NAME_CHARS)
    file = models.CharField(max_length=200, blank=True, help_text="Its name in the storage, until the end.")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    percent = models.PositiveSmallIntegerField(default=0)
    report = models.TextField(default="{}", help_text="As JSON. It also says where to go on.")
    error = models.TextField(blank=True)
    claim = models.UUIDField(null=True, help_text="Only the process that was given it may write.")
    lease_expires_at = models.DateTimeField(null=True)
    crashes = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user"], condition=Q(finished_at=None), name="one_open_import")
        ]

    def __str__(self) -> str:
        return self.name


class Origin(models.Model):
    """By it, a later import knows the conversation again."""

    conversation = models.OneToOneField(Conversation, models.CASCADE, primary_key=True, related_name="origin")
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    key = models.UUIDField(help_text="The conversation's ID in the file.")
    inner_keys = models.TextField(
        blank=True, help_text="The IDs of its parts in the file, which an export gives back."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_origin_per_key")]

    def __str__(self) -> str:
        return f"Origin {self.key.hex[:8]}"


@receiver(pre_delete, sender=Import)
def _delete_its_file(instance: Import, **_: Any) -> None:
    if instance.file:
        leave_file(instance.pk, instance.file)
