"""API tokens, and whom a request that carries one acts for."""

import hashlib
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import uuid4

from django.contrib.auth.hashers import make_password
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from chatapp import audit
from chatapp.accounts import grants, guests
from chatapp.accounts.grants import Scope
from chatapp.core import limits, outages
from chatapp.core.errors import Forbidden, Invalid, NotFound, TooLarge, Unauthorized
from chatapp.core.text import clean
from chatapp.models import ApiToken, User
from chatapp.models.prepared import first, prepared
from chatapp.models.transactions import writing

MOST_HELD = 50
NOT_FOR_END_USERS = "An end user of a service cannot hold a token: the service's token acts for them."
UNKNOWN = "The API token is unknown or revoked, or its user is disabled."
EXPIRED = "The API token has expired."
_REVOKED_KEPT = 200
_PREFIX = "chatapp_"
_SHOWN_CHARS = len(_PREFIX) + 4
_USE_NOTED_EVERY = timedelta(minutes=5)


@dataclass(frozen=True)
class Credentials:
    token: str = field(repr=False)
    user_id: str | None = None
    """`X-User-Id`: an end user, by the name that the integrator knows them by."""
    tenant_id: str = ""
    """`X-Tenant-Id`: a tenant's slug or number."""


@dataclass(frozen=True)
class Caller:
    user: User
    """The token's own, or the end user that it acts for."""
    token: ApiToken

    def require(self, *any_of: Scope) -> None:
        if any_of and set(any_of).isdisjoint(self.token.scopes):
            raise Forbidden(f"The token lacks the scope {' or '.join(f'`{scope}`' for scope in any_of)}.")


def issue(
    user: User,
    *,
    name: str = "",
    is_service: bool = False,
    scopes: Collection[str] | None = None,
    expires_at: datetime | None = None,
) -> tuple[ApiToken, str]:
    """Returns the stored token and its secret, which cannot be read again. It has all scopes by default."""
    guests.refuse(user)
    if user.external_id:
        raise Forbidden(NOT_FOR_END_USERS)
    secret = _PREFIX + secrets.token_urlsafe(32)
    token = ApiToken.objects.create(
        user=user,
        name=name,
        is_service=is_service,
        scopes=grants.checked_scopes(scopes),
        expires_at=grants.checked_expiry(expires_at),
        digest=_digest(secret),
        prefix=secret[:_SHOWN_CHARS],
    )
    return token, secret


def create(
    user: User,
    name: str,
    *,
    scopes: Collection[str] | None = None,
    expires_at: datetime | None = None,
    by: ApiToken | None = None,
) -> tuple[ApiToken, str]:
    """A personal token that its user asks for. Only staff issue service tokens.

    One that is made `by` another has that one's scopes and expiry, unless it is given less.
    """
    if by:
        scopes, expires_at = grants.within(by, scopes, expires_at)
    if len(name) > limits.NAME_CHARS:
        raise TooLarge(_("A token's name holds up to %(most)d characters.") % {"most": limits.NAME_CHARS})
    if not (name := " ".join(clean(name).split())):
        raise Invalid(_("Give the token a name that says what it is for."))
    with writing():
        list(User.objects.select_for_update().filter(pk=user.pk))  # Two requests cannot share the last place.
        names = list(held_by(user).values_list("name", flat=True))
        if name in names:
            raise Invalid(_("You already have a token named “%(name)s”.") % {"name": name})
        if len(names) >= MOST_HELD:
            raise TooLarge(_("You can hold up to %(most)d tokens. Revoke one first.") % {"most": MOST_HELD})
        revoked = user.tokens.exclude(revoked_at=None).order_by("-revoked_at")
        ApiToken.objects.filter(pk__in=revoked.values("pk")[_REVOKED_KEPT:]).delete()
        token, secret = issue(user, name=name, scopes=scopes, expires_at=expires_at)
        audit.record_new(user, token)
        return token, secret


def held_by(user: User) -> QuerySet[ApiToken]:
    """Those that are not revoked, the newest first."""
    if user.external_id:
        # A token of theirs would outlive the service token that made it.
        raise Forbidden(_("An end user of a service cannot manage tokens. Leave out X-User-Id."))
    return user.tokens.filter(revoked_at=None).order_by("-pk")


def find(user: User, token_id: int) -> ApiToken:
    try:
        return held_by(user).get(pk=token_id)
    except ApiToken.DoesNotExist:
        raise NotFound(_("There is no such token, or it is already revoked.")) from None


def revoke(token: ApiToken, *, by: User | None = None) -> None:
    """With `by`, it is recorded as that user's doing. The console records its own."""
    token.revoked_at = timezone.now()
    token.save(update_fields=["revoked_at"])
    if by:
        audit.record(by, "api_token.revoked", token)


def authenticate(credentials: Credentials, *any_of: Scope) -> User:
    """Whom the request acts for, if its token has one of these scopes."""
    caller = identify(credentials)
    caller.require(*any_of)
    return caller.user


def identify(credentials: Credentials) -> Caller:
    if not credentials.token:
        raise Unauthorized("Send an API token, as `Authorization: Bearer TOKEN`.")
    if (token := first(_unrevoked(_digest(credentials.token)))) is None:
        raise Unauthorized(UNKNOWN)
    if token.has_expired:
        raise Unauthorized(EXPIRED)
    _note_use(token)
    user = token.user
    if credentials.tenant_id and credentials.tenant_id not in (user.tenant.slug, str(user.tenant_id)):
        raise Forbidden("X-Tenant-Id: the token belongs to another tenant.")
    if credentials.user_id is None:
        return _caller(user, token)
    _check_external_id(credentials.user_id)
    if not token.is_service:
        raise Forbidden("X-User-Id: only a service token may act for another user.")
    return _caller(_end_user(user.tenant_id, credentials.user_id), token)


@prepared
def _unrevoked(digest: str) -> QuerySet[ApiToken]:
    return ApiToken.objects.unrevoked().select_related("user").filter(digest=digest)


def _caller(user: User, token: ApiToken) -> Caller:
    user.acting_token_id = token.pk
    return Caller(user, token)


def _digest(secret: str) -> str:
    # A token is random and long, so a fast hash is as safe as a slow one.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _note_use(token: ApiToken) -> None:
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > _USE_NOTED_EVERY:
        try:
            with writing():
                ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
        except Exception as failure:
            if not outages.met(failure):  # On a full disk, what is stored can still be read.
                raise


def _check_external_id(external_id: str) -> None:
    if not external_id:
        # Most likely a variable that was not set. Taken as absent, it would show the token owner's chats.
        raise Invalid("X-User-Id: is blank. Leave it out to act as the token's own user.")
    if len(external_id) > limits.NAME_CHARS:
        raise Invalid(f"X-User-Id: holds up to {limits.NAME_CHARS} characters.")
    if not (external_id.isascii() and external_id.isprintable()):
        # A header has no agreed encoding, so other bytes could name two users at once, or one in two ways.
        raise Invalid("X-User-Id: must be printable ASCII. Percent-encode other characters.")


def _end_user(tenant_id: int, external_id: str) -> User:
    """Created on first use, with no name or password to sign in by."""
    user, _created = User.objects.get_or_create(
        tenant_id=tenant_id,
        external_id=external_id,
        defaults={"username": f"external-{uuid4().hex}", "password": make_password(None)},
    )
    if not user.is_active:
        raise Forbidden("X-User-Id: this user is disabled.")
    return user
