"""Lets the flush between two tests empty the audit record, which the database otherwise refuses."""

from django.db.backends.signals import connection_created

TABLE = "chatapp_auditentry"


def allow():
    connection_created.connect(_lift_the_guard_for_flushes)


def _lift_the_guard_for_flushes(connection, **_):
    def flush(statements):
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
