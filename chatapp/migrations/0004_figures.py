"""The triggers that note each change to the dashboard's sums, whoever makes it.

A change is stored in the transaction that causes it, and waits until `figures.summing` adds it up.

On SQLite, a later migration that rebuilds the table of model calls, runs, ratings, messages, conversations or
changes must begin with this module's `drop` and end with its `make`.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

ENTER = "INSERT INTO chatapp_figurechange (tenant_id, day, agent_name, model_name, user_id, {})"
DAY = {"sqlite": "date({})", "postgresql": "({} AT TIME ZONE 'UTC')::date"}
# A run that was never attempted is a member's, was withdrawn, or came with a copied or imported conversation.
COUNTED = "chat.id = {run}.conversation_id AND NOT chat.is_eval AND {run}.attempt > 0"
WHOSE = "{run}.agent_name, coalesce(nullif({run}.fallback_name, ''), {run}.model_name), {run}.user_id"


def one_if(condition: str, sign: int = 1) -> str:
    return f"CASE WHEN {condition} THEN {sign} ELSE 0 END"


def calls(day: str, source: str = "") -> str:
    counters = "calls, failed_calls, timed_calls, first_token_ms, input_tokens, output_tokens, cost_nanos"
    return f"""{ENTER.format(counters)}
        SELECT new.tenant_id, {day.format("new.started_at")}, new.agent_name, new.model_name, new.user_id,
            1, {one_if("new.error_code NOT IN ('', 'cancelled')")},
            {one_if("new.purpose = 'answer' AND new.first_token_ms IS NOT NULL")}, new.first_token_ms,
            new.input_tokens, new.output_tokens, new.cost_nanos
        {source} WHERE NOT new.is_eval"""


def answers(day: str, source: str = "") -> str:
    """A conversation counts with the first of its answers to end."""
    first = """NOT EXISTS (
        SELECT 1 FROM chatapp_run AS earlier WHERE earlier.conversation_id = new.conversation_id
        AND earlier.finished_seq < new.finished_seq AND earlier.attempt > 0
    )"""
    return f"""{ENTER.format("conversations, answers, failed_answers")}
        SELECT chat.tenant_id, {day.format("coalesce(new.finished_at, new.created_at)")},
            {WHOSE.format(run="new")}, {one_if(first)}, 1, {one_if("new.status = 'failed'")}
        FROM {source} chatapp_conversation AS chat
        WHERE {COUNTED.format(run="new")} AND new.finished_seq IS NOT NULL"""


def ratings(day: str, given: str, run: str, sign: int, source: str) -> str:
    return f"""{ENTER.format("good_ratings, bad_ratings")}
        SELECT chat.tenant_id, {day.format(f"{given}.updated_at")}, {WHOSE.format(run=run)},
            {one_if(f"{given}.rating = 'up'", sign)}, {one_if(f"{given}.rating = 'down'", sign)}
        FROM {source}, chatapp_message AS said, chatapp_conversation AS chat
        WHERE said.id = {given}.message_id AND said.run_id = {run}.id AND {COUNTED.format(run=run)}"""


def triggers(day: str) -> dict[str, tuple[str, str, list[str]]]:
    """By name: the event, its condition and the statements. What is deleted stays counted."""
    runs, rated = "chatapp_run AS run", "chatapp_feedback AS given"
    return {
        "call_added": ("INSERT ON chatapp_modelcall", "true", [calls(day)]),
        "run_finished": (
            "UPDATE OF finished_seq ON chatapp_run",
            "old.finished_seq IS NULL",
            [answers(day)],
        ),
        # A rating is taken back from where its run then points, so it must follow the run.
        "run_moved": (
            "UPDATE OF user_id, fallback_name ON chatapp_run",
            "old.user_id <> new.user_id OR old.fallback_name <> new.fallback_name",
            [ratings(day, "given", "old", -1, rated), ratings(day, "given", "new", 1, rated)],
        ),
        "rating_added": ("INSERT ON chatapp_feedback", "true", [ratings(day, "new", "run", 1, runs)]),
        "rating_changed": (
            "UPDATE OF rating, updated_at ON chatapp_feedback",
            "true",
            [ratings(day, "old", "run", -1, runs), ratings(day, "new", "run", 1, runs)],
        ),
    }


def make(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for short, (event, condition, statements) in triggers(DAY[editor.connection.vendor]).items():
        name, body = f"chatapp_figures_{short}", f"BEGIN {'; '.join(statements)};"
        trigger = f"CREATE TRIGGER {name} AFTER {event} FOR EACH ROW WHEN ({condition})"
        if editor.connection.vendor == "sqlite":
            editor.execute(f"{trigger} {body} END")
        else:
            editor.execute(
                f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ {body} RETURN NULL; END $$"
            )
            editor.execute(f"{trigger} EXECUTE FUNCTION {name}()")


def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    on_sqlite = editor.connection.vendor == "sqlite"
    for short in triggers(DAY[editor.connection.vendor]):
        name = f"chatapp_figures_{short}"
        editor.execute(f"DROP TRIGGER {name}" if on_sqlite else f"DROP FUNCTION {name} CASCADE")


def note_the_past(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """In the order of time, so that the changes of one batch mostly go to the same sums."""
    day = DAY[editor.connection.vendor]
    for statement in (
        calls(day, "FROM chatapp_modelcall AS new"),
        answers(day, "chatapp_run AS new,"),
        ratings(day, "given", "run", 1, "chatapp_feedback AS given, chatapp_run AS run"),
    ):
        editor.execute(f"{statement} ORDER BY 2, 5")


class Migration(migrations.Migration):
    dependencies = [("chatapp", "0003_message_index")]
    operations = [
        migrations.RunPython(make, drop),
        migrations.RunPython(note_the_past, migrations.RunPython.noop),
    ]
