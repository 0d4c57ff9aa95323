"""Whether the database is behind this program or ahead of it. Names tell, so no migration is loaded."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import iter_modules

from django.apps import apps
from django.db import connection

from chatapp.core.errors import Unavailable

Migration = tuple[str, str]
"""Its app and its name."""


@dataclass(frozen=True)
class State:
    applied: frozenset[Migration]
    pending: frozenset[Migration]
    unknown: frozenset[Migration]

    @property
    def latest(self) -> str:
        """Of chatapp's own that are applied. Empty for a new database."""
        return max((name for app, name in self.applied if app == "chatapp"), default="")


def state() -> State:
    with connection.cursor() as cursor:
        if "django_migrations" not in connection.introspection.table_names(cursor):
            return state_of([])
        cursor.execute("SELECT app, name FROM django_migrations")
        return state_of(cursor.fetchall())


def state_of(migrations: Iterable[Migration]) -> State:
    known = frozenset(
        (config.label, module.name)
        for config in apps.get_app_configs()
        for module in iter_modules([str(Path(config.path, "migrations"))])
    )
    applied = frozenset((app, name) for app, name in migrations)
    ours = {app for app, _ in known}
    return State(applied, known - applied, frozenset(each for each in applied - known if each[0] in ours))


def refuse_newer(found: State) -> None:
    if found.unknown:
        raise Unavailable(
            f"The database is newer than this chatapp, which does not know its migration {name_one(found)}. "
            "Nothing was changed. Run the newer chatapp, or go back with `chatapp restore` and a backup "
            "from before the upgrade. On SQLite there is one in backups/ of the data folder."
        )


def name_one(found: State) -> str:
    return ".".join(max(found.unknown))
