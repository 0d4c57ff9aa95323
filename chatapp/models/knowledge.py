"""Collections of documents, and the chunks that their text is kept in."""

from contextlib import suppress
from functools import partial
from typing import Any, Self
from uuid import UUID, uuid4

from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models import Exists, F, OuterRef, Q
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils import timezone

from chatapp.core import limits
from chatapp.models.access import open_to
from chatapp.models.accounts import Group, Tenant, User


class CollectionQuerySet(models.QuerySet["Collection"]):
    def shared(self) -> Self:
        """Those that belong to a tenant, not to a user or a conversation."""
        return self.filter(owner=None)

    def visible_to(self, user: User) -> Self:
        """Those that the user may read, the attachments of their conversations included."""
        shared = Q(owner=None) & open_to(user, Collection)
        deleted = Collection.objects.filter(pk=OuterRef("pk"), conversation__deleted_at__isnull=False)
        return self.filter(Q(owner=user) | shared, ~Exists(deleted), tenant=user.tenant_id)


class Collection(models.Model):
    ATTACHMENTS = "attachments"
    """The name of each conversation's own."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="collections")
    owner = models.ForeignKey(User, models.CASCADE, null=True, editable=False, related_name="collections")
    conversation = models.OneToOneField(
        "chatapp.Conversation", models.CASCADE, null=True, editable=False, related_name="collection"
    )
    name = models.SlugField(
        max_length=64,
        db_index=False,
        allow_unicode=True,
        help_text="Letters, digits, hyphens and underscores.",
    )
    description = models.CharField(max_length=500, blank=True)
    # Not inferred from `groups`: deleting a collection's last group must not open it to everyone.
    restricted = models.BooleanField(default=False, help_text="Only staff and the groups below may read it.")
    groups = models.ManyToManyField(Group, blank=True, related_name="collections")
    public = models.BooleanField(default=False, help_text="Guests may read it, if the tenant has guests.")
    version = models.BigIntegerField(
        default=0, editable=False, help_text="Counts the changes to its chunks and vectors, for caches."
    )
    vector_space = models.CharField(max_length=32, blank=True, editable=False)
    embedded_version = models.BigIntegerField(
        default=0,
        editable=False,
        help_text="The last version at which every chunk had a vector of that space.",
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = CollectionQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "name"], condition=Q(owner=None), name="one_shared_collection_per_name"
            ),
            models.UniqueConstraint(
                fields=["owner", "name"], condition=Q(conversation=None), name="one_own_collection_per_name"
            ),
        ]

    def __str__(self) -> str:
        return self.folder

    @property
    def folder(self) -> str:
        """The first part of its documents' paths. A user's own must not hide one of the tenant's."""
        return f"~{self.name}" if self.owner_id and not self.conversation_id else self.name


class Document(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"
        READING = "reading"
        EMBEDDING = "embedding", "Found by its words; vectors follow"
        READY = "ready"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="documents", db_index=False)
    path = models.CharField(max_length=limits.PATH_CHARS, help_text="Inside its collection.")
    file = models.CharField(max_length=200, help_text="Its name in the storage.")
    size = models.BigIntegerField(help_text="In bytes.")
    sha256 = models.CharField(max_length=64)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    error = models.TextField(blank=True)
    lines = models.PositiveIntegerField(default=0, help_text="Of the text that can be read now; 0 for none.")
    pages = models.PositiveIntegerField(null=True)
    updated_at = models.DateTimeField(default=timezone.now)
    rank = models.PositiveSmallIntegerField(default=0, help_text="The lowest is read first.")
    claim = models.CharField(max_length=64, blank=True, help_text="Names the one reading that may write.")
    lease_expires_at = models.DateTimeField(null=True)
    crashes = models.PositiveSmallIntegerField(default=0, help_text="Of workers, while reading this file.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "path"], name="one_document_per_path")]
        indexes = [
            models.Index(fields=["state", "rank", "-updated_at"], name="documents_in_turn"),
            models.Index(fields=["collection", "state"], name="documents_by_state"),
        ]

    def __str__(self) -> str:
        return self.path


class Chunk(models.Model):
    """A document's chunks, joined in order, are its text exactly. A chunk's text never changes."""

    document = models.ForeignKey(Document, models.DO_NOTHING, db_constraint=False, db_index=False)
    collection = models.ForeignKey(
        Collection,
        models.DO_NOTHING,
        null=True,
        db_constraint=False,
        db_index=False,
        help_text="Set only while the chunk is part of its document's current text.",
    )
    position = models.PositiveIntegerField()
    title = models.TextField(help_text="The document's path, which is searched with the text.")
    heading = models.TextField(blank=True)
    page = models.PositiveIntegerField(null=True)
    first_line = models.PositiveIntegerField()
    last_line = models.PositiveIntegerField()
    text = models.TextField()

    class Meta:
        indexes = [
            models.Index(fields=["document", "position"], name="chunks_of_document"),
            models.Index(fields=["collection"], name="chunks_of_collection"),  # `fulltext` names it.
        ]

    def __str__(self) -> str:
        return f"{self.title}:{self.first_line}"


class Leftover(models.Model):
    """What a deleted or replaced document has left: too much to clear away in the same transaction."""

    document = models.ForeignKey(Document, models.DO_NOTHING, db_constraint=False, db_index=False)
    last_chunk = models.BigIntegerField(null=True, help_text="Unpublished chunks up to this ID go; or all.")
    file = models.CharField(max_length=200, blank=True)

    def __str__(self) -> str:
        return f"Left by {self.document_id}"


@receiver(pre_delete, sender=Document)
def _leave_nothing_behind(instance: Document, **_: Any) -> None:
    """A signal, so that it holds for every cascade too."""
    # First, since whoever publishes chunks or replaces a file holds the collection's row.
    Collection.objects.filter(pk=instance.collection_id).update(version=F("version") + 1)
    Chunk.objects.filter(document=instance.pk).exclude(collection=None).update(collection=None)
    for file in Document.objects.filter(pk=instance.pk).values_list("file", flat=True):
        leave_file(instance.pk, file)


def leave_file(deleted_id: UUID, name: str) -> None:
    """Have the file of a row that is being deleted go too, even if this process dies first."""
    Leftover.objects.create(document_id=deleted_id, file=name)
    if name:
        transaction.on_commit(partial(_delete_file, name))


def _delete_file(name: str) -> None:
    with suppress(OSError):  # Its Leftover has it tried again.
        default_storage.delete(name)
