"""The triggers by which the database itself refuses to change the audit record.

On SQLite, a later migration that rebuilds chatapp_auditentry must make them again.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

TABLE = "chatapp_auditentry"
REFUSAL = "The audit record is append-only."
SQLITE_EVENTS = {
    "changed": f"UPDATE ON {TABLE}",
    "deleted": f"DELETE ON {TABLE}",
    # INSERT OR REPLACE deletes a row without firing the trigger above.
    "replaced": f"INSERT ON {TABLE} WHEN EXISTS (SELECT 1 FROM {TABLE} WHERE id = new.id)",
}
MAKE = {
    "sqlite": [
        f"CREATE TRIGGER {TABLE}_{name} BEFORE {event} BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
        for name, event in SQLITE_EVENTS.items()
    ],
    "postgresql": [
        f"""CREATE FUNCTION {TABLE}_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            RAISE integrity_constraint_violation USING MESSAGE = '{REFUSAL}';
        END $$""",
        f"""CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {TABLE}
            EXECUTE FUNCTION {TABLE}_refuse()""",
    ],
}
DROP = {
    "sqlite": [f"DROP TRIGGER {TABLE}_{name}" for name in SQLITE_EVENTS],
    "postgresql": [f"DROP FUNCTION {TABLE}_refuse CASCADE"],
}


def make(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in MAKE[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in DROP[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("chatapp", "0004_figures")]
    operations = [migrations.RunPython(make, drop)]
