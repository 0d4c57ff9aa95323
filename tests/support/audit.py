"""Reading the audit record, and searching all that is stored."""

from django.db import connection

from chatapp.audit import wording
from chatapp.models import AuditEntry


def told(*prefixes):
    """Who, what, about what, and the details, of the entries whose actions begin so."""
    return [
        (wording.actor(e, for_superuser=True), e.action, e.subject_name, *wording.lines(e.details))
        for e in AuditEntry.objects.order_by("pk")
        if e.action.startswith(prefixes)
    ]


def tables_holding(text):
    """Django's, the search indexes and their insides alike."""
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            if text.lower() in str(cursor.fetchall()).lower():
                found.add(table)
    return found
