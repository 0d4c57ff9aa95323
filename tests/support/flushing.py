"""The flush between two tests. It may empty the audit record, which the database otherwise refuses."""

import threading

from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate

TABLE = "chatapp_auditentry"


def allow():
    connection_created.connect(_lift_the_guard_for_flushes)


def _lift_the_guard_for_flushes(connection, **_):
    def flush(statements):
        _make_no_permissions_afterwards()
        _wait_for_borrowed_work()
        if connection.vendor == "postgresql":
            lift, restore = ([f"ALTER TABLE {TABLE} {verb} TRIGGER USER"] for verb in ("DISABLE", "ENABLE"))
        else:
            with connection.cursor() as cursor:
                cursor.execute(
                    "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = %s", [TABLE]
                )
                triggers = dict(cursor.fetchall())
            lift, restore = [f"DROP TRIGGER {name}" for name in triggers], triggers.values()
        type(connection.ops).execute_sql_flush(connection.ops, [*lift, *statements, *restore])

    connection.ops.execute_sql_flush = flush


def _make_no_permissions_afterwards():
    """chatapp uses none of Django's, and making them anew would take longer than many a test."""
    from django.contrib.contenttypes.management import create_contenttypes
    from django.contrib.contenttypes.models import ContentType

    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)
    ContentType.objects.clear_cache()


def _wait_for_borrowed_work():
    """A cancelled task's queries go on in their thread, and would deadlock with the flush, or outlive it."""
    from chatapp.models import lane
    from chatapp.models.transactions import _threads

    lane._thread.submit(int).result(30)
    all_free = threading.Barrier(_threads._max_workers + 1, timeout=30)
    for _ in range(_threads._max_workers):
        _threads.submit(all_free.wait)
    all_free.wait()
