"""Looking for a text in every table and every stored file."""

from django.conf import settings
from django.db import connection

from tests.support.documents import files_in


def holders(text):
    """The tables that hold it in any case of letters, the indexes' own too, and "uploads" if a file does."""
    wanted, found = text.lower(), set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            if wanted in repr(cursor.fetchall()).lower():
                found.add(table.removeprefix("chatapp_"))
    if any(wanted.encode() in path.read_bytes().lower() for path in files_in(settings.MEDIA_ROOT)):
        found.add("uploads")
    return found
