"""Asking someone who is already signed in for their password, and changing it."""

from django.contrib.auth.hashers import check_password, make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from chatapp import audit
from chatapp.accounts import attempts
from chatapp.accounts.users import PASSWORD_CHARS
from chatapp.core.errors import Forbidden, Invalid, TooLarge
from chatapp.models import User
from chatapp.models.transactions import disconnected, writing

CONFIRMATIONS = attempts.Limit("passwords confirmed by user", 10, 60)


def count_attempt(user: User) -> None:
    """Else a stolen session or token could be used to guess the password."""
    attempts.take(CONFIRMATIONS.of(user.pk))


def confirm(user: User, password: str) -> None:
    if not user.has_usable_password():
        raise Forbidden(_("This needs your password, and you have none yet. Choose one first."))
    count_attempt(user)
    with disconnected():
        # Not `user.check_password`, which may write a newer hash.
        matches = check_password(password, user.password)
    if not matches:
        raise Forbidden(_("The password is not correct."))


def change(user: User, current: str, new: str) -> None:
    """Every session keeps the old hash, and so ends."""
    confirm(user, current)
    if len(new) > PASSWORD_CHARS:
        raise TooLarge(f"new_password: holds up to {PASSWORD_CHARS:,} characters.")
    try:
        validate_password(new, user)
    except ValidationError as error:
        raise Invalid(f"new_password: {' '.join(error.messages)}") from None
    replace(user, new)


def replace(user: User, new: str) -> None:
    _store(user, new, "password.changed")


def choose_first(user: User, name: str, new: str) -> None:
    user.username = name
    _store(user, new, "password.chosen", "username")


def _store(user: User, password: str, action: str, *other_fields: str) -> None:
    with disconnected():
        user.password = make_password(password)
    with writing():
        # The rest would undo a change of rights that was made while the password was being hashed.
        user.save(update_fields=["password", *other_fields])
        audit.record(user, action, user)
