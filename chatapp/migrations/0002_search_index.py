"""What Django cannot express: the full-text index, and the triggers that clear up after a deleted chunk.

On SQLite, a later migration that rebuilds chatapp_chunk or chatapp_vector must make the trigger again.
"""

from contextlib import suppress

from django.apps.registry import Apps
from django.db import DatabaseError, migrations, transaction
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

MAKE = {
    "sqlite": [
        # The terms arrive ready, between spaces. This tokenizer leaves all that is not ASCII alone.
        """CREATE VIRTUAL TABLE chatapp_fulltext USING fts5(terms, tokenize = "ascii tokenchars '_'")""",
        """CREATE TRIGGER chatapp_unindex AFTER DELETE ON chatapp_chunk BEGIN
            DELETE FROM chatapp_fulltext WHERE rowid = old.id;
            DELETE FROM chatapp_vector WHERE chunk_id = old.id;
        END""",
    ],
    "postgresql": [
        # No foreign key: it would make Django's flush fail, which truncates only the tables that it knows.
        "CREATE TABLE chatapp_fulltext (chunk_id bigint PRIMARY KEY, terms tsvector NOT NULL)",
        "CREATE INDEX chatapp_fulltext_terms ON chatapp_fulltext USING gin (terms)",
        """CREATE FUNCTION chatapp_unindex() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF TG_OP = 'TRUNCATE' THEN
                DELETE FROM chatapp_fulltext;
                DELETE FROM chatapp_vector;
            ELSE
                DELETE FROM chatapp_fulltext WHERE chunk_id = old.id;
                DELETE FROM chatapp_vector WHERE chunk_id = old.id;
            END IF;
            RETURN NULL;
        END $$""",
        """CREATE TRIGGER unindex AFTER DELETE ON chatapp_chunk
            FOR EACH ROW EXECUTE FUNCTION chatapp_unindex()""",
        "CREATE TRIGGER unindex_all AFTER TRUNCATE ON chatapp_chunk EXECUTE FUNCTION chatapp_unindex()",
    ],
}
DROP = {
    "sqlite": ["DROP TRIGGER chatapp_unindex", "DROP TABLE chatapp_fulltext"],
    "postgresql": ["DROP FUNCTION chatapp_unindex CASCADE", "DROP TABLE chatapp_fulltext"],
}


def make(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in MAKE[editor.connection.vendor]:
        editor.execute(statement)
    if editor.connection.vendor == "postgresql":
        # It may not be installed, or this role may not create it.
        with suppress(DatabaseError), transaction.atomic(editor.connection.alias):
            editor.execute("CREATE EXTENSION IF NOT EXISTS vector")
            # Casting each array in a search would take five times as long.
            editor.execute("ALTER TABLE chatapp_vector ALTER numbers TYPE vector")


def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in DROP[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("chatapp", "0001_initial")]
    operations = [migrations.RunPython(make, drop)]
