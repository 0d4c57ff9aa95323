"""Adding, finding and removing documents. Their text is read later, by `ingest`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db.models import QuerySet, Sum
from django.utils import timezone

from chatapp.core import limits
from chatapp.core.errors import ChatError, Invalid, NotFound, TooLarge
from chatapp.extraction import kinds
from chatapp.knowledge import files, paths
from chatapp.knowledge.ingest import queue
from chatapp.knowledge.ingest.pacing import paced
from chatapp.models import Collection, Document, User
from chatapp.models.transactions import writing

PER_COLLECTION = 50_000
BYTES_PER_USER = limits.USER_BYTES
NO_SUCH_COLLECTION = "There is no such collection."
_LINES_AT_ONCE = 20_000
_DOCUMENTS_AT_ONCE = 20


@dataclass(frozen=True)
class Added:
    document: Document
    changed: bool


@dataclass(frozen=True)
class Refused:
    path: str
    error: ChatError

    def __str__(self) -> str:
        return f"{self.path}: {self.error.message}"


@dataclass(frozen=True)
class Uploaded:
    added: list[Added] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)


def find(collection: Collection, document_id: str | UUID) -> Document:
    try:
        return collection.documents.get(pk=document_id)
    except (Document.DoesNotExist, ValidationError):
        raise NotFound("There is no such document.") from None


def find_readable(user: User, document_id: UUID) -> Document:
    """In any collection that the user may read, their conversations' attachments included."""
    readable = Document.objects.filter(collection__in=Collection.objects.visible_to(user))
    if document := readable.select_related("collection").filter(pk=document_id).first():
        return document
    raise NotFound("There is no such document.")


def add(collection: Collection, path: str, stream: files.Stream, *, bulk: bool = False) -> Added:
    """Add a file, or replace the one at that path. One of a `bulk` is read after those that people await.

    An error gives the cause without the file's name.
    """
    path = paths.normalise(path)
    kinds.check_name(path)
    stored = files.store(stream)
    kept = False
    try:
        if not stored.size:
            raise Invalid("The file is empty.")
        with paced() if bulk else writing():
            added = enter(collection, path, stored, bulk=bulk)
        kept = added.changed
        return added
    except KeyboardInterrupt:  # It may have come just after the commit.
        kept = collection.documents.filter(path=path, file=stored.name).exists()
        raise
    finally:
        if not kept:
            files.delete(stored.name)


def upload(collection: Collection, named: Sequence[tuple[str, "File[bytes]"]]) -> Uploaded:
    """Add files by their paths. A bad one is refused while the rest go in."""
    if len(named) > limits.UPLOAD_FILES:
        raise TooLarge(f"An upload holds up to {limits.UPLOAD_FILES} files.")
    outcome = Uploaded()
    for path, file in named:
        try:
            if any(paths.normalise(path) == each.document.path for each in outcome.added):
                raise Invalid("Another file of this upload has the same path.")
            files.check_size(file.size)
            outcome.added.append(add(collection, path, file))
        except ChatError as error:
            outcome.refused.append(Refused(paths.shown(path), error))
    return outcome


def read_again(chosen: QuerySet[Document]) -> int:
    with writing():
        queue.announce()
        return chosen.update(**queue.WAITING, rank=queue.Rank.CROWD)


def remove(document: Document) -> None:
    remove_all(Document.objects.filter(pk=document.pk))


def remove_all(chosen: QuerySet[Document]) -> int:
    """In short transactions. Their text is withdrawn at once, and the worker clears it away."""
    removed = 0
    while sizes := list(chosen.order_by().values_list("pk", "lines")[:_DOCUMENTS_AT_ONCE]):
        while len(sizes) > 1 and sum(lines for _, lines in sizes) > _LINES_AT_ONCE:
            sizes.pop()
        with paced() if removed else writing():
            Document.objects.filter(pk__in=[pk for pk, _ in sizes]).delete()
            queue.announce()
        removed += len(sizes)
    return removed


def lock(collection_id: UUID) -> None:
    """Whoever changes a collection's documents takes its row first, so that no two wait for each other."""
    if not Collection.objects.select_for_update(no_key=True).filter(pk=collection_id).values_list("pk"):
        raise NotFound(NO_SUCH_COLLECTION)


def enter(collection: Collection, path: str, stored: files.Stored, *, bulk: bool = False) -> Added:
    """As `add`, for a file that is already stored. Call it in a transaction."""
    lock(collection.pk)
    old = collection.documents.filter(path=path).first()
    if old and old.sha256 == stored.sha256 and old.state != Document.State.FAILED:
        return Added(old, changed=False)
    if not old and collection.documents.count() >= PER_COLLECTION:
        raise TooLarge(f"A collection holds up to {PER_COLLECTION:,} documents.")
    if collection.owner_id:
        _check_room(collection.owner_id, stored.size - (old.size if old else 0))
    fields = queue.WAITING | {
        "file": stored.name,
        "size": stored.size,
        "sha256": stored.sha256,
        "rank": queue.rank_in(collection, bulk=bulk),
        "updated_at": timezone.now(),
    }
    queue.announce()
    if old is None:
        return Added(collection.documents.create(path=path, **fields), changed=True)
    files.discard(old.file)
    Document.objects.filter(pk=old.pk).update(**fields)
    old.refresh_from_db()
    return Added(old, changed=True)


def _check_room(user_id: int, more: int) -> None:
    held = Document.objects.filter(collection__owner=user_id).aggregate(held=Sum("size", default=0))["held"]
    if more > 0 and held + more > BYTES_PER_USER:
        raise TooLarge(f"A user's documents hold up to {BYTES_PER_USER / 2**20:,g} MB. Delete some first.")
