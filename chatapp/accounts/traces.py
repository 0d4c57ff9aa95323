"""What names a user without a foreign key, and so would outlast them."""

from collections.abc import Sequence
from itertools import islice

from django.contrib.admin.models import LogEntry
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db.models import Model, Q, TextField
from django.db.models.functions import Cast

from chatapp.models import ApiToken, Budget, Collection, Conversation, Document, Share, User
from chatapp.models.transactions import writing

_AT_ONCE = 500
_OWNERS: dict[type[Model], str] = {
    User: "pk",
    Conversation: "user",
    Share: "conversation__user",
    Collection: "owner",
    Document: "collection__owner",
}


def remove(user_ids: Sequence[int]) -> None:
    """While their rows still say what is theirs."""
    _remove_from_console_log(user_ids)
    _keep_history_of_others(ApiToken, Q(user__in=user_ids))
    _keep_history_of_others(Budget, Q(user__in=user_ids) | Q(token__user__in=user_ids))
    # Guests are erased by the hundred, and their sessions hold nothing and end by themselves.
    if User.objects.filter(pk__in=user_ids, is_guest=False).exclude(last_login=None).exists():
        _remove_sessions(user_ids)


def _remove_from_console_log(user_ids: Sequence[int]) -> None:
    for model, owner in _OWNERS.items():
        logged = LogEntry.objects.filter(content_type__model=model._meta.model_name)
        if logged.exists():
            keys = iter(model._base_manager.filter(**{f"{owner}__in": user_ids}).values_list("pk", flat=True))
            while some := [str(key) for key in islice(keys, _AT_ONCE)]:
                with writing():
                    logged.filter(object_id__in=some).delete()


def _keep_history_of_others(model: type[Model], theirs: Q) -> None:
    """The log has these by name. Nothing says whose a deleted one was, so the history of all those goes."""
    others = model._base_manager.exclude(theirs).values_list(Cast("pk", TextField()))
    logged = LogEntry.objects.filter(content_type__model=model._meta.model_name)
    if (stale := logged.exclude(object_id__in=others)).exists():
        with writing():
            stale.delete()


def _remove_sessions(user_ids: Sequence[int]) -> None:
    """A session says whose it is only inside its signed data, so all are read."""
    gone, store = set(map(str, user_ids)), SessionStore()
    sessions = Session.objects.values_list("pk", "session_data").iterator(_AT_ONCE)
    theirs = [key for key, data in sessions if store.decode(data).get(SESSION_KEY) in gone]
    with writing():
        Session.objects.filter(pk__in=theirs).delete()
