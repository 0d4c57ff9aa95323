"""The runs that have not ended."""

from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef

from chatapp.models import Conversation, Run


@dataclass(frozen=True)
class Now:
    running: int = 0
    waiting: int = 0
    queued: int = 0


def runs(tenant_id: int | None) -> Now:
    counted = Conversation.objects.filter(pk=OuterRef("conversation"), is_eval=False)
    if tenant_id is not None:
        counted = counted.filter(tenant=tenant_id)
    # Asking for no parent would have SQLite read every run that has none.
    unfinished = Run.objects.filter(Exists(counted), finished_seq=None)
    counts = dict(unfinished.values_list("status").annotate(own=Count("pk") - Count("parent")))
    return Now(counts.get("running", 0), counts.get("waiting", 0), counts.get("queued", 0))
