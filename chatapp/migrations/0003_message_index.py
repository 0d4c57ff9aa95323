"""The index of messages and titles, and the triggers that tell it of every change, whoever makes it.

An entry waits until `conversations.search.indexing` gives it its terms. A changed text gets a new entry, and
no id is used twice, so terms that were worked out from the old text have nowhere to go.

On SQLite, a later migration that rebuilds chatapp_message or chatapp_conversation must drop these triggers
first, and make them again.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

ENTER = "INSERT INTO chatapp_entry (subject_id, conversation_id, user_id, is_title, created_at, size)"
# Both take the row as `new`. A message has no content while it streams.
MESSAGE = """
    SELECT new.id, new.conversation_id, chat.user_id, false, new.created_at, length(new.content)
    FROM chatapp_conversation AS chat {} WHERE chat.id = new.conversation_id
    AND new.content <> '' AND new.role <> 'tool' AND new.parent_message_id IS NULL
"""
TITLE = """
    SELECT new.id, new.id, new.user_id, true, new.created_at, length(new.title) {} WHERE new.title <> ''
"""
FORGET = "DELETE FROM chatapp_entry WHERE subject_id = old.id"
SUBJECTS = [("message", "content", MESSAGE), ("conversation", "title", TITLE)]

TABLES = {
    "sqlite": [
        """CREATE TABLE chatapp_entry (
            id integer PRIMARY KEY AUTOINCREMENT, subject_id char(32) NOT NULL UNIQUE,
            conversation_id char(32) NOT NULL, user_id bigint NOT NULL, is_title bool NOT NULL,
            created_at datetime NOT NULL, size integer NOT NULL, waiting bool NOT NULL DEFAULT true
        )""",
        """CREATE VIRTUAL TABLE chatapp_entry_terms
            USING fts5(terms, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0)""",
        """CREATE TRIGGER chatapp_entry_deleted AFTER DELETE ON chatapp_entry WHEN NOT old.waiting BEGIN
            DELETE FROM chatapp_entry_terms WHERE rowid = old.id;
        END""",
    ],
    "postgresql": [
        # No foreign keys, for the same reason as in chatapp_fulltext.
        """CREATE TABLE chatapp_entry (
            id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY, subject_id uuid NOT NULL UNIQUE,
            conversation_id uuid NOT NULL, user_id bigint NOT NULL, is_title boolean NOT NULL,
            created_at timestamptz NOT NULL, size integer NOT NULL, waiting boolean NOT NULL DEFAULT true,
            terms tsvector
        )""",
        # Every search reads the whole pending list, which holds everybody's newest terms.
        """CREATE INDEX chatapp_entry_terms ON chatapp_entry USING gin (terms)
            WITH (gin_pending_list_limit = 256)""",
    ],
}
WAITING = "CREATE INDEX chatapp_entry_waiting ON chatapp_entry (user_id, id) WHERE waiting"


def on_sqlite(name: str, text: str, select: str) -> list[str]:
    table, enter = f"chatapp_{name}", f"{ENTER} {select.format('')}"
    return [
        f"CREATE TRIGGER {table}_added AFTER INSERT ON {table} WHEN new.{text} <> '' BEGIN {enter}; END",
        f"""CREATE TRIGGER {table}_changed AFTER UPDATE OF {text} ON {table} WHEN new.{text} <> old.{text}
            BEGIN {FORGET}; {enter}; END""",
        f"CREATE TRIGGER {table}_deleted AFTER DELETE ON {table} BEGIN {FORGET}; END",
    ]


def on_postgresql(name: str, text: str, select: str) -> list[str]:
    table, call = f"chatapp_{name}", f"EXECUTE FUNCTION chatapp_{name}_enter()"
    return [
        f"""CREATE FUNCTION {table}_enter() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF TG_OP = 'TRUNCATE' THEN DELETE FROM chatapp_entry; END IF;
            IF TG_OP IN ('UPDATE', 'DELETE') THEN {FORGET}; END IF;
            IF TG_OP IN ('UPDATE', 'INSERT') THEN {ENTER} {select.format("")}; END IF;
            RETURN NULL;
        END $$""",
        f"CREATE TRIGGER added AFTER INSERT ON {table} FOR EACH ROW WHEN (new.{text} <> '') {call}",
        f"""CREATE TRIGGER changed AFTER UPDATE OF {text} ON {table}
            FOR EACH ROW WHEN (new.{text} <> old.{text}) {call}""",
        f"CREATE TRIGGER deleted AFTER DELETE ON {table} FOR EACH ROW {call}",
        f"CREATE TRIGGER emptied AFTER TRUNCATE ON {table} {call}",
    ]


def make(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    vendor = editor.connection.vendor
    triggers = on_sqlite if vendor == "sqlite" else on_postgresql
    for statement in (
        *TABLES[vendor],
        WAITING,
        *(trigger for subject in SUBJECTS for trigger in triggers(*subject)),
        f"{ENTER} {MESSAGE.format(', chatapp_message AS new')}",
        f"{ENTER} {TITLE.format('FROM chatapp_conversation AS new')}",
    ):
        editor.execute(statement)


def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for name, _, _ in SUBJECTS:
        if editor.connection.vendor == "sqlite":
            for event in "added", "changed", "deleted":
                editor.execute(f"DROP TRIGGER chatapp_{name}_{event}")
        else:
            editor.execute(f"DROP FUNCTION chatapp_{name}_enter CASCADE")
    editor.execute("DROP TABLE chatapp_entry")
    editor.execute("DROP TABLE IF EXISTS chatapp_entry_terms")


class Migration(migrations.Migration):
    dependencies = [("chatapp", "0002_search_index")]
    operations = [migrations.RunPython(make, drop)]
