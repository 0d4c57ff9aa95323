"""Asking someone who is already signed in for their password."""

from allauth.core import ratelimit
from django.contrib.auth.hashers import check_password
from django.http import HttpRequest
from django.utils.translation import gettext as _

from chatapp.core.errors import Forbidden, RateLimited
from chatapp.models import User
from chatapp.models.transactions import disconnected


def count_attempt(request: HttpRequest, user: User) -> None:
    """Else a stolen session or token could be used to guess the password."""
    if not ratelimit.consume(request, action="reauthenticate", user=user):
        raise RateLimited(_("Too many attempts. Wait a minute, and try again."))


def confirm(request: HttpRequest, user: User, password: str) -> None:
    if not user.has_usable_password():
        raise Forbidden(_("This needs your password, and you have none yet. Choose one first."))
    count_attempt(request, user)
    with disconnected():
        # Not `user.check_password`, which may write a newer hash.
        matches = check_password(password, user.password)
    if not matches:
        raise Forbidden(_("The password is not correct."))
