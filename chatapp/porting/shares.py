"""Making, listing and revoking links to conversations."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, QuerySet, Sum
from django.utils.translation import gettext as _

from chatapp.accounts import guests
from chatapp.conversations import cursors, locks, queries
from chatapp.core import jsontext
from chatapp.core.errors import Forbidden, Invalid, NotFound, TooLarge, Unavailable
from chatapp.models import Share, Tenant, User
from chatapp.models.transactions import writing
from chatapp.porting import reader
from chatapp.porting.shares_cut import Included, cut

MESSAGES = 5_000
CHARS = 5_000_000
LINKS_PER_CONVERSATION = 20
LINKS_PER_USER = 2_000
CHARS_PER_USER = 200_000_000
PAGE = 50


@dataclass(frozen=True)
class Page:
    items: list[Share]
    next: str | None


def create(user: User, conversation_id: str | UUID, audience: str, included: Included) -> Share:
    """A link to the current branch as it stands now."""
    guests.refuse(user)
    conversation = queries.find(user, conversation_id)
    if audience not in Share.Audience.values:
        raise Invalid(_("audience: must be tenant or public."))
    record = cut(reader.branch(conversation.id), included)
    if not record.messages:
        raise Invalid(_("There is nothing to share yet."))
    if len(record.messages) > MESSAGES or len(text := jsontext.dump(record.model_dump())) > CHARS:
        refusal = _(
            "A link holds up to %(messages)s messages and %(chars)s characters. "
            "Leave out thinking and tools, or fork at an earlier answer and share that."
        )
        raise TooLarge(refusal % {"messages": f"{MESSAGES:,}", "chars": f"{CHARS:,}"})
    with writing():
        # The lock also keeps the setting from being turned off between this check and the commit.
        tenant = Tenant.objects.select_for_update(no_key=True).get(pk=user.tenant_id)
        if audience == Share.Audience.PUBLIC and not tenant.public_links:
            raise Forbidden(_("Staff do not allow links for anyone. Share it with your organisation."))
        read_at, conversation = conversation.branched_seq, queries.find(user, conversation.id, lock=True)
        locks.check(conversation)
        if conversation.branched_seq != read_at:  # As by a redaction, which cannot have reached this link.
            raise Unavailable(_("The conversation has changed meanwhile. Try again."))
        _check_room(user, conversation.id, len(text))
        return conversation.shares.create(
            title=record.title,
            audience=audience,
            with_instructions=included.instructions,
            with_thinking=included.thinking,
            with_tools=included.tools,
            message_count=len(record.messages),
            chars=len(text),
            record=text,
        )


def of_conversation(user: User, conversation_id: str | UUID) -> list[Share]:
    return list(queries.find(user, conversation_id).shares.defer("record"))


def of_user(user: User, cursor: str | None = None, limit: int = PAGE) -> Page:
    """The newest first."""
    found = Share.objects.visible_to(user).defer("record")
    if cursor:
        created_at, last_id = cursors.parse(cursor)
        found = found.filter(created_at__lte=created_at).exclude(created_at=created_at, id__gte=last_id)
    items = list(found[: limit + 1])
    last = items[limit - 1] if len(items) > limit else None
    return Page(items[:limit], cursors.after(last.created_at, last.id) if last else None)


def revoke(user: User, share_id: str | UUID) -> None:
    missing = _("There is no such link. It may have been revoked already.")
    if not revoke_all(Share.objects.visible_to(user).filter(pk=queries.parse_id(share_id, missing))):
        raise NotFound(missing)


def revoke_all(links: QuerySet[Share]) -> int:
    """The caller has checked access."""
    with writing():
        return links.delete()[0]


def allow_public(tenant_id: int, allowed: bool) -> int:
    """Returns how many links that revokes. They do not come back when it is allowed again."""
    with writing():
        Tenant.objects.filter(pk=tenant_id).update(public_links=allowed)
        public = Share.objects.filter(conversation__tenant=tenant_id, audience=Share.Audience.PUBLIC)
        return 0 if allowed else revoke_all(public)


def _check_room(user: User, conversation_id: UUID, chars: int) -> None:
    if Share.objects.filter(conversation=conversation_id).count() >= LINKS_PER_CONVERSATION:
        refusal = _("A conversation has up to %(links)s links. Revoke one first.")
        raise TooLarge(refusal % {"links": LINKS_PER_CONVERSATION})
    own = Share.objects.filter(conversation__user=user)
    held = own.aggregate(links=Count("pk"), chars=Sum("chars", default=0))
    if held["links"] >= LINKS_PER_USER or held["chars"] + chars > CHARS_PER_USER:
        refusal = _("A user has up to %(links)s links, of %(chars)s characters in all. Revoke some first.")
        raise TooLarge(refusal % {"links": f"{LINKS_PER_USER:,}", "chars": f"{CHARS_PER_USER:,}"})
