"""Whose session a socket has. It is asked for each request, so the usual case avoids the ORM's compiler."""

from datetime import datetime

from django.conf import settings
from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from chatapp.accounts import users
from chatapp.models import User
from chatapp.models.prepared import first, prepared


def of_session(key: str | None) -> User | None:
    """Django judges whatever is not plainly in order, such as a session from before a change of keys."""
    session = SessionStore(key)
    if session.session_key and (user := _plainly_signed_in(session, session.session_key)):
        return user
    request = HttpRequest()
    request.session = session
    judged = auth.get_user(request)
    return judged if isinstance(judged, User) else None


def _plainly_signed_in(session: SessionStore, key: str) -> User | None:
    stored = first(_unexpired(key, timezone.now()))
    held = session.decode(stored) if stored else {}
    if held.get(auth.BACKEND_SESSION_KEY) not in settings.AUTHENTICATION_BACKENDS:
        return None
    user = first(users.with_id(int(held.get(auth.SESSION_KEY, 0))))
    if user is None or not user.is_active:
        return None
    signed = held.get(auth.HASH_SESSION_KEY, "")
    return user if constant_time_compare(signed, user.get_session_auth_hash()) else None


@prepared
def _unexpired(key: str, now: datetime) -> QuerySet[Session, str]:
    return Session.objects.filter(session_key=key, expire_date__gt=now).values_list("session_data", flat=True)
