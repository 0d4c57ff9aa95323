"""What stays on disk for a while after it has ended or been erased."""

from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone

from chatapp.models.transactions import writing

_PATIENCE_MS = 50


def clear() -> None:
    if (ended := Session.objects.filter(expire_date__lt=timezone.now())).exists():
        with writing():
            ended.delete()
    if connection.vendor == "sqlite":
        _empty_write_ahead_log()


def _empty_write_ahead_log() -> None:
    """Its old pages still hold erased text. Writers wait while this waits, so it soon gives up."""
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {_PATIENCE_MS}")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
