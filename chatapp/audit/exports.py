"""Recording an export of conversations, for each tenant whose they are."""

from django.db.models import Count, QuerySet

from chatapp import audit
from chatapp.models import Conversation, User

NAMED_ONE_BY_ONE = 20


def record(actor: User | None, rows: QuerySet[Conversation], format: str) -> None:
    rows = Conversation.with_deleted.filter(pk__in=rows.order_by().values("pk"))
    if len(few := rows.select_related("user")[: NAMED_ONE_BY_ONE + 1]) <= NAMED_ONE_BY_ONE:
        for conversation in few:
            audit.record(actor, "conversation.exported", conversation, format=format)
        return
    for tenant_id, count in rows.values_list("tenant").annotate(Count("pk")):
        audit.record(actor, "conversations.exported", tenant_id=tenant_id, format=format, count=count)
