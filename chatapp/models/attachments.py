"""Files and texts that go with a user's message."""

from typing import Any, Self
from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils import timezone

from chatapp.core import limits
from chatapp.models.accounts import User
from chatapp.models.conversations import Conversation, Message
from chatapp.models.knowledge import leave_file


class AttachmentQuerySet(models.QuerySet["Attachment"]):
    def visible_to(self, user: User) -> Self:
        own = Q(conversation__tenant=user.tenant_id, conversation__deleted_at=None)
        return self.filter(Q(conversation=None) | own, user=user)

    def visible_in_console(self, staff: User) -> Self:
        """Those of the messages that they may read there."""
        kept = Q(conversation__deleted_at=None) | Q(conversation__tenant__legal_hold=True)
        sent = self.exclude(message=None).filter(kept)
        if not staff.has_role(User.Role.ADMINISTRATOR, User.Role.SUPPORT):
            return sent.none()
        if staff.is_superuser:
            return sent
        return sent.filter(conversation__tenant=staff.tenant_id, user__is_superuser=False)

    def unsent(self) -> Self:
        """Those of a withdrawn message too."""
        return self.filter(message=None)


class Attachment(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="attachments")
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="attachments")
    message = models.ForeignKey(Message, models.DO_NOTHING, null=True, related_name="+")
    name = models.CharField(max_length=limits.NAME_CHARS)
    type = models.CharField(max_length=20)
    content_type = models.CharField(max_length=limits.NAME_CHARS, help_text="As its sender states it.")
    file = models.CharField(max_length=200, help_text="Its name in the storage. Its document shares it.")
    size = models.BigIntegerField(help_text="In bytes.")
    sha256 = models.CharField(max_length=64)
    text = models.TextField(blank=True, help_text="All of it, or none if no model would be given it whole.")
    inline = models.BooleanField(default=False, help_text="Sent as text, whatever its name suggests.")
    picture = models.CharField(max_length=200, blank=True, help_text="The stored copy that is fit to show.")
    picture_type = models.CharField(max_length=20, blank=True, help_text="As found by decoding it.")
    path = models.CharField(
        max_length=limits.PATH_CHARS,
        blank=True,
        help_text="In the conversation's collection, if it is large.",
    )
    kept_since = models.DateTimeField(default=timezone.now, help_text="Its upload, or its withdrawal.")

    objects = AttachmentQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["kept_since"], condition=Q(message=None), name="unsent_attachments")]

    def __str__(self) -> str:
        return self.name

    @property
    def stored_names(self) -> set[str]:
        return {self.file, self.picture} - {""}


@receiver(pre_delete, sender=Attachment)
def _delete_its_files(instance: Attachment, **_: Any) -> None:
    """A signal, so that it holds for every cascade too."""
    for name in instance.stored_names:
        leave_file(instance.pk, name)
