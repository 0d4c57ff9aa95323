"""Creating users, the first one among them, and keeping the last superuser."""

from collections.abc import Iterable
from datetime import timedelta

from django.core import signing
from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy

from chatapp.accounts import tester
from chatapp.core.errors import Invalid, NotFound
from chatapp.models import Tenant, User
from chatapp.models.prepared import prepared
from chatapp.models.transactions import writing

FIRST_NAME = "admin"
WELCOME_VALID_FOR = timedelta(days=7)
PASSWORD_CHARS = 1_000
LAST_SUPERUSER = gettext_lazy(
    "The last superuser cannot be removed, demoted or disabled. Make another one first."
)
_SALT = "chatapp.accounts.welcome"


def add(
    name: str,
    tenant: Tenant,
    *,
    password: str | None = None,
    staff: bool = False,
    superuser: bool = False,
    role: str | None = None,
) -> User:
    """A user with no password cannot sign in, but can hold tokens. `staff` alone makes an administrator."""
    check_name(name)
    user = User(
        username=User.normalize_username(name),
        tenant=tenant,
        is_staff=staff or superuser or bool(role),
        role=role or User.Role.ADMINISTRATOR,
        is_superuser=superuser,
    )
    user.set_password(password or None)
    user.save()
    return user


def check_name(name: str, *, of: User | None = None) -> None:
    name = User.normalize_username(name)
    try:
        User._meta.get_field("username").clean(name, None)
    except ValidationError as error:
        raise Invalid(f"{name!r} cannot name a user. {' '.join(error.messages)}") from None
    others = User.objects.exclude(pk=of.pk) if of else User.objects.all()
    if others.filter(username__iexact=name).exists():
        raise Invalid(f"There is already a user named {name!r}.")


def find(name: str) -> User:
    try:
        return User.objects.get(username=name)
    except User.DoesNotExist:
        raise NotFound(f"There is no user named {name!r}. Create one with `chatapp adduser`.") from None


def welcome_key() -> str | None:
    """The key that creates the first superuser, for as long as there is no user."""
    return None if _anyone() else signing.TimestampSigner(salt=_SALT, sep=".").sign("first")


def welcome(key: str) -> User:
    used = NotFound("This link has been used or has expired.")
    try:
        signing.TimestampSigner(salt=_SALT, sep=".").unsign(key, max_age=WELCOME_VALID_FOR)
        with writing():
            if _anyone():
                raise used
            return add(FIRST_NAME, Tenant.objects.get_or_create(slug=Tenant.DEFAULT)[0], superuser=True)
    except (signing.BadSignature, IntegrityError, Invalid):
        raise used from None


def _anyone() -> bool:
    return User.objects.exclude(external_id=tester.EXTERNAL_ID).exists()


def are_the_last_superusers(user_ids: Iterable[int], *, lock: bool) -> bool:
    """With `lock`, two superusers cannot remove each other at the same moment."""
    active = User.objects.filter(is_superuser=True, is_active=True).order_by("pk")
    found = set((active.select_for_update() if lock else active).values_list("pk", flat=True))
    return bool(found) and found <= set(user_ids)


@prepared
def with_id(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id)
