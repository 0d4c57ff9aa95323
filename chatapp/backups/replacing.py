"""Building a database to take the place of the present one, which is untouched until the last moment."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from django.apps import apps
from django.db import OperationalError, connection, transaction

from chatapp.backups import folder, tables
from chatapp.backups.tables import quote, run
from chatapp.core.errors import Unavailable

CACHE_KIB = 32_000
_BESIDE = ("-wal", "-shm", "-journal")

Commit = Callable[[], None]


def building(staged: Path) -> AbstractContextManager[Commit]:
    """Within it `connection` reaches an empty database. Unless that is committed, it is thrown away."""
    return _in_a_new_file(staged) if connection.vendor == "sqlite" else _in_a_transaction()


def sqlite_files() -> list[Path]:
    name = connection.settings_dict["NAME"]
    return [path for suffix in ("", *_BESIDE) if (path := Path(f"{name}{suffix}")).exists()]


def refuse_if_open() -> None:
    """Whoever has SQLite's file open would go on writing to the old one, and into the new one's log."""
    try:
        # Leaving the write-ahead log needs the only connection. The next one turns it on again.
        run("PRAGMA journal_mode = DELETE")
    except OperationalError as error:
        if "locked" not in str(error):
            raise
        raise Unavailable("Another command or program has the database open. Let it end first.") from None
    finally:
        connection.close()


def keep_files(place: Path) -> None:
    """Of a SQLite database that cannot be read."""
    for path in sqlite_files():
        shutil.copy(path, place)
        folder.sync(place / path.name)


@contextmanager
def _in_a_new_file(staged: Path) -> Iterator[Commit]:
    present, new = Path(connection.settings_dict["NAME"]).resolve(), staged / "database"
    usual = {key: connection.settings_dict[key] for key in ("NAME", "OPTIONS")}

    def leave() -> None:
        connection.close()
        connection.settings_dict.update(usual)

    def commit() -> None:
        leave()
        folder.give_to_owner(new)
        folder.sync(new)
        for suffix in _BESIDE:
            Path(f"{present}{suffix}").unlink(missing_ok=True)
        shutil.move(new, present)

    connection.close()
    new.touch(0o600)
    hasty = f"PRAGMA synchronous = OFF; PRAGMA cache_size = -{CACHE_KIB}"
    connection.settings_dict.update(NAME=new, OPTIONS={"init_command": hasty})
    try:
        yield commit
    finally:
        leave()


@contextmanager
def _in_a_transaction() -> Iterator[Commit]:
    with ExitStack() as pending:
        pending.enter_context(transaction.atomic())
        # Not CASCADE: if an operator's view stands on a table, PostgreSQL names it and nothing is lost.
        own = tables.own()
        if "django_migrations" in own:
            labels = [config.label for config in apps.get_app_configs()]
            run("DELETE FROM django_migrations WHERE app = ANY(%s)", [labels])
            own.remove("django_migrations")
        if own:
            run(f"DROP TABLE {', '.join(map(quote, own))}")
        for (function,) in run(
            "SELECT oid::regprocedure::text FROM pg_proc "
            "WHERE starts_with(proname, 'chatapp_') AND pronamespace = current_schema()::regnamespace"
        ):
            run(f"DROP FUNCTION {function}")
        yield pending.close
