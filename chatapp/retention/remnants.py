"""What stays on disk for a while after it has ended or been erased."""

from django.contrib.sessions.models import Session
from django.utils import timezone

from chatapp.models import write_ahead_log
from chatapp.models.transactions import writing

_PATIENCE_MS = 50


def clear() -> None:
    if (ended := Session.objects.filter(expire_date__lt=timezone.now())).exists():
        with writing():
            ended.delete()
    write_ahead_log.empty(_PATIENCE_MS)
