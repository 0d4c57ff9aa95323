"""A user's folders. A conversation is in at most one, and outlives it."""

from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chatapp.conversations import queries
from chatapp.core.errors import Invalid, NotFound, TooLarge
from chatapp.core.text import clean
from chatapp.events import lists
from chatapp.models import Conversation, Folder, User
from chatapp.models.prepared import prepared
from chatapp.models.transactions import writing

MOST = 100


def of(user: User) -> list[Folder]:
    return sorted(_own(user), key=lambda folder: (folder.name.casefold(), folder.name))


@prepared
def _own(user: User) -> QuerySet[Folder]:
    return Folder.objects.filter(user=user)


def find(user: User, folder_id: str | UUID, *, lock: bool = False) -> Folder:
    missing = _("There is no such folder.")
    own = Folder.objects.filter(user=user, pk=queries.parse_id(folder_id, missing))
    if folder := (own.select_for_update() if lock else own).first():
        return folder
    raise NotFound(missing)


def create(user: User, name: str) -> Folder:
    with writing():
        if Folder.objects.filter(user=user).count() >= MOST:
            raise TooLarge(_("You can have up to %(most)d folders.") % {"most": MOST})
        return _named(Folder(user=user), name)


def called(user: User, name: str) -> Folder | None:
    """Inside a write transaction. It is made if need be; None if it cannot be."""
    if folder := Folder.objects.filter(user=user, name=_tidy(name)).select_for_update().first():
        return folder
    try:
        with transaction.atomic():
            return create(user, name)
    except (Invalid, TooLarge):
        return None


def rename(user: User, folder_id: str | UUID, name: str) -> Folder:
    with writing():
        return _named(find(user, folder_id, lock=True), name)


def delete(user: User, folder_id: str | UUID) -> None:
    with writing():
        folder = find(user, folder_id, lock=True)
        # In the order in which the journal locks them.
        list(Conversation.with_deleted.filter(folder=folder).select_for_update().order_by("id").values("id"))
        folder.delete()
        lists.note(user.pk)


def _tidy(name: str) -> str:
    return " ".join(clean(name).split())


def _named(folder: Folder, name: str) -> Folder:
    if len(name) > Folder.NAME_CHARS:
        raise TooLarge(_("A folder's name holds up to %(most)d characters.") % {"most": Folder.NAME_CHARS})
    folder.name = _tidy(name)
    if not folder.name:
        raise Invalid(_("A name cannot be empty."))
    try:
        folder.save()
    except IntegrityError:
        raise Invalid(_("You already have a folder named “%(name)s”.") % {"name": folder.name}) from None
    lists.note(folder.user_id)
    return folder
