"""From the database to a record. The caller has checked access."""

from uuid import UUID, uuid5

from django.db.models import Q

from chatapp.conversations import export
from chatapp.core.errors import NotFound
from chatapp.events.replay import NO_SUCH_CONVERSATION
from chatapp.models import Collection, Origin, Source, User
from chatapp.porting import cuts
from chatapp.porting.record import Record


def tree(conversation_id: UUID) -> Record:
    if (found := export.read(conversation_id)) is None:
        raise NotFound(NO_SUCH_CONVERSATION)
    return cuts.settled(Record.model_validate(found))


def branch(conversation_id: UUID, last: UUID | None = None) -> Record:
    """What leads to the message `last`, or else the current branch."""
    return cuts.branch(tree(conversation_id), last)


def readable_by(user: User, record: Record) -> Record:
    """Without the text of sources whose collection the user may not read, as when one is opened."""
    if not record.sources or user.has_role(User.Role.ADMINISTRATOR):
        return record
    closed = Collection.objects.filter(~Q(pk__in=Collection.objects.visible_to(user).values("pk")))
    rows = Source.objects.filter(conversation=record.id, collection_id__in=closed.values("pk"))
    hidden = set(rows.values_list("pk", flat=True))
    return record.but(sources=tuple(s.but(text="") if s.id in hidden else s for s in record.sources))


def as_it_came(record: Record) -> Record:
    """Under the IDs of the file that it was imported from, so that its first home knows it again."""
    if (origin := Origin.objects.filter(pk=record.id).first()) is None:
        return record
    keys = {local_id(record.id, key): key for key in map(UUID, origin.inner_keys.split())}
    return record.renamed(origin.key, lambda own: keys.get(own, own))


def local_id(conversation_id: UUID, key: UUID) -> UUID:
    """The ID of a row that a record calls `key`. No choice of key gives one of another conversation."""
    return uuid5(conversation_id, key.hex)
