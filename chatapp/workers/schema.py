"""Procrastinate's tables. They hold nothing that lasts, and only a cluster has them.

So they are no migration of chatapp's. They follow the installed Procrastinate, from its own SQL files.
"""

from importlib.metadata import distribution
from pathlib import Path

from django.db import connection, transaction


def ensure() -> None:
    """Make them, or bring them up to date. The caller holds the lock for migrating."""
    folder = Path(str(distribution("procrastinate").locate_file("procrastinate/sql")))
    steps = sorted((folder / "migrations").glob("*.sql"))
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("CREATE TABLE IF NOT EXISTS procrastinate_migrations (name text PRIMARY KEY)")
        cursor.execute("SELECT name FROM procrastinate_migrations")
        applied = {name for (name,) in cursor.fetchall()}
        missing = [step for step in steps if step.name not in applied]
        for script in missing if applied else [folder / "schema.sql"]:
            cursor.execute(script.read_text("utf-8"))
        names = [step.name for step in missing]
        cursor.execute("INSERT INTO procrastinate_migrations SELECT unnest(%s::text[])", [names])
