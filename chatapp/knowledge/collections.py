"""Creating, finding and deleting collections. One that a user may not read is as one that does not exist."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.db.models import Count, QuerySet

from chatapp.accounts import guests
from chatapp.core.errors import Forbidden, Invalid, NotFound, TooLarge
from chatapp.core.text import clean, shorten
from chatapp.knowledge import documents
from chatapp.models import Collection, Conversation, Document, Group, User
from chatapp.models.transactions import writing

PER_USER = 100
PER_TENANT = 1_000
DESCRIPTION_CHARS = 500


def listed(user: User) -> QuerySet[Collection]:
    """Those that the user may read, less the attachments of their conversations."""
    return Collection.objects.visible_to(user).filter(conversation=None)


def find(user: User, collection_id: str | UUID) -> Collection:
    try:
        return listed(user).get(pk=collection_id)
    except (Collection.DoesNotExist, ValidationError):
        raise NotFound(documents.NO_SUCH_COLLECTION) from None


def may_manage(user: User, collection: Collection) -> bool:
    if collection.owner_id:
        return collection.owner_id == user.pk
    return user.has_role(User.Role.ADMINISTRATOR) and collection.tenant_id == user.tenant_id


def find_to_manage(user: User, collection_id: str | UUID) -> Collection:
    collection = find(user, collection_id)
    if not may_manage(user, collection):
        raise Forbidden("Only administrators may change a shared collection.")
    return collection


def create(tenant_id: int, name: str, *, owner: User | None = None, description: str = "") -> Collection:
    """The tenant's, or with `owner` that user's own."""
    if owner:
        guests.refuse(owner)
    name, description = checked_name(name), _checked_description(description)
    with _under_a_free_name(name):
        check_room(tenant_id, owner)
        return Collection.objects.create(tenant_id=tenant_id, owner=owner, name=name, description=description)


def shared(tenant_id: int, name: str) -> Collection:
    """The tenant's collection of that name, created if it is new."""
    named = Collection.objects.shared().filter(tenant=tenant_id, name=checked_name(name))
    try:
        return named.first() or create(tenant_id, name)
    except Invalid:  # Another process has just created it.
        return named.get()


def of_conversation(conversation: Conversation) -> Collection:
    """Its attachments' collection, created on first use."""
    fields = {"tenant_id": conversation.tenant_id, "owner_id": conversation.user_id}
    with writing():
        return Collection.objects.get_or_create(
            conversation=conversation, defaults=fields | {"name": Collection.ATTACHMENTS}
        )[0]


def update(
    collection: Collection,
    *,
    name: str | None = None,
    description: str | None = None,
    restricted: bool | None = None,
    groups: Iterable[str] | None = None,
) -> None:
    """Change what is given. Naming groups restricts the collection, unless `restricted` says otherwise."""
    if collection.owner_id and (restricted or groups):
        raise Invalid("Only its owner reads a personal collection, so it has no groups.")
    chosen = None if groups is None else _groups(collection.tenant_id, groups)
    changes = {
        "name": None if name is None else checked_name(name),
        "description": None if description is None else _checked_description(description),
        "restricted": True if chosen and restricted is None else restricted,
    }
    with _under_a_free_name(name or collection.name):
        documents.lock(collection.pk)
        Collection.objects.filter(pk=collection.pk).update(
            **{field: value for field, value in changes.items() if value is not None}
        )
        if chosen is not None:
            collection.groups.set(chosen)
        collection.refresh_from_db()


def delete(collection: Collection) -> None:
    """Its documents go first, a few at a time, so that no transaction is long."""
    documents.remove_all(collection.documents.all())
    with writing():
        list(Collection.objects.select_for_update().filter(pk=collection.pk))  # No upload gets in now.
        Collection.objects.filter(pk=collection.pk).delete()


def counts(of: Iterable[Collection]) -> dict[UUID, dict[str, int]]:
    """How many documents each has in each state."""
    found = {collection.pk: dict.fromkeys(Document.State.values, 0) for collection in of}
    rows = Document.objects.filter(collection__in=found).values_list("collection", "state")
    for collection_id, state, count in rows.annotate(Count("state")):
        found[collection_id][state] = count
    return found


def checked_name(name: str) -> str:
    shown = shorten(name, 80)
    name = unicodedata.normalize("NFC", name[:1_000])
    try:
        Collection._meta.get_field("name").clean(name, None)
    except ValidationError:
        raise Invalid(
            f"{shown!r} cannot name a collection: use up to 64 letters, digits, hyphens and underscores."
        ) from None
    if name.casefold() == Collection.ATTACHMENTS:
        raise Invalid(f"The name {Collection.ATTACHMENTS!r} is kept for the files of each conversation.")
    return name


def check_room(tenant_id: int, owner: User | None) -> None:
    most, holder = (PER_USER, "user") if owner else (PER_TENANT, "tenant")
    if Collection.objects.filter(tenant=tenant_id, owner=owner, conversation=None).count() >= most:
        raise TooLarge(f"A {holder} has up to {most:,} collections. Delete one first.")


def _checked_description(description: str) -> str:
    if len(description) > DESCRIPTION_CHARS:
        raise TooLarge(f"description: holds up to {DESCRIPTION_CHARS} characters.")
    return clean(description.strip())


def _groups(tenant_id: int, names: Iterable[str]) -> list[Group]:
    known = {group.name: group for group in Group.objects.filter(tenant=tenant_id)}
    try:
        return [known[name] for name in names]
    except KeyError as error:
        raise Invalid(f"groups: there is no group named {shorten(error.args[0], 80)!r}.") from None


@contextmanager
def _under_a_free_name(name: str) -> Iterator[None]:
    try:
        with writing():
            yield
    except IntegrityError:
        raise Invalid(f"There is already a collection named {name!r}.") from None
