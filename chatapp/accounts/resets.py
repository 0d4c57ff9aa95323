"""Links that let someone choose a new password: mailed to them, or handed over by staff.

Nothing is stored. A link is signed with the password's hash, so whichever is used first ends them all.
"""

import asyncio
import logging
import threading
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.core import signing
from django.db.models import Q
from django.utils import timezone, translation

from chatapp import audit
from chatapp.accounts import attempts, links, mail
from chatapp.core.errors import Forbidden, NotFound, RateLimited, Unavailable
from chatapp.models import User
from chatapp.models.transactions import borrow, disconnected, writing

logger = logging.getLogger(__name__)

MAILED_FOR = timedelta(hours=1)
HANDED_OVER_FOR = timedelta(hours=24)
BY_ADDRESS = attempts.Limit("resets asked by address", 10, 3600)
BY_RECIPIENT = attempts.Limit("resets mailed by recipient", 5, 3600)
ACCOUNTS_AT_ONCE = 3
GONE = "This link has been used or has expired. Ask for a new one."

_senders = threading.BoundedSemaphore(20)


@dataclass(frozen=True)
class Link:
    key: str
    expires_at: datetime


def may_hand_over(maker: User | None, user: User) -> bool:
    """Whoever holds the link can become the user, so its maker must have all the user's rights."""
    if not (maker and maker.has_role(User.Role.ADMINISTRATOR) and _may_have_a_password(user)):
        return False
    return maker.is_superuser or (maker.tenant_id == user.tenant_id and not user.is_superuser)


def hand_over(maker: User, user: User) -> Link:
    if not may_hand_over(maker, user):
        raise Forbidden("You cannot reset this user's password.")
    audit.record(maker, "password.link_made", user)
    return _link(user, maker.pk, HANDED_OVER_FOR)


def ask_by_mail(who: str, address: str) -> None:
    """`who` is a name or an e-mail address. It is looked up later, so not even the time taken tells."""
    attempts.take(BY_ADDRESS.of(address))
    if not _senders.acquire(blocking=False):
        raise Unavailable("The server is busy. Try again in a moment.")
    threading.Thread(target=_mail, args=[who, translation.get_language()], name="reset", daemon=True).start()


def find(key: str, *, lock: bool = False) -> User:
    gone = NotFound(GONE)
    fields = key.partition(".")[0].split("-")
    if len(fields) != 3 or not all(each.isascii() and each.isdigit() and len(each) < 19 for each in fields):
        raise gone
    user_id, maker_id, expiry = map(int, fields)
    user = (User.objects.select_for_update() if lock else User.objects.all()).filter(pk=user_id).first()
    if user is None or not _may_have_a_password(user) or expiry <= timezone.now().timestamp():
        raise gone
    try:
        _signer(user).unsign(key)
    except signing.BadSignature:
        raise gone from None
    # Either one's rights may have changed since.
    if maker_id and not may_hand_over(User.objects.filter(pk=maker_id).first(), user):
        raise gone
    return user


def complete(key: str, password: str) -> User:
    """Every session keeps the old hash, and so ends."""
    with disconnected():
        hashed = make_password(password)
    with writing():
        user = find(key, lock=True)
        user.password = hashed
        user.save(update_fields=["password"])
        audit.record(user, "password.reset", user)
    return user


def _may_have_a_password(user: User) -> bool:
    return user.is_active and not user.is_guest and not user.external_id


def _signer(user: User) -> signing.Signer:
    signed_in = user.last_login.timestamp() if user.last_login else ""
    return signing.Signer(salt=f"{__name__} {user.password} {signed_in} {user.email}", sep=".")


def _link(user: User, maker_id: int, lifetime: timedelta) -> Link:
    expires_at = timezone.now() + lifetime
    return Link(_signer(user).sign(f"{user.pk}-{maker_id}-{int(expires_at.timestamp())}"), expires_at)


def _mail(who: str, language: str) -> None:
    try:
        for user in asyncio.run(borrow(_recipients, who)):
            link = links.public("reset_password", _link(user, 0, MAILED_FOR).key)
            with translation.override(language):
                mail.send(user.email, "reset", name=user.username, link=link)
    except Unavailable as error:
        logger.error("A link to reset a password was not mailed. %s", error.message)
    except Exception:
        logger.exception("A link to reset a password was not mailed.")
    finally:
        _senders.release()


def _recipients(who: str) -> list[User]:
    """Not those with no password: it would be a way round their provider."""
    named = User.objects.filter(Q(username__iexact=who) | Q(email__iexact=who), is_active=True)
    reachable = named.exclude(email="").exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
    found = []
    for user in filter(_may_have_a_password, reachable.order_by("pk")[:ACCOUNTS_AT_ONCE]):
        try:
            attempts.take(BY_RECIPIENT.of(user.email.casefold()))
        except RateLimited:
            continue
        audit.record(None, "password.link_requested", user)
        found.append(user)
    return found
