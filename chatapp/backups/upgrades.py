"""Migrating, with a backup first on SQLite, whose operator is unlikely to have taken one."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.core.management import call_command
from django.core.management.commands.migrate import Command as Migrate
from django.db import connection
from django.db.models.signals import pre_migrate

from chatapp.backups import folder, taking
from chatapp.core.errors import Unavailable
from chatapp.installation import schema

KEPT = 3
_KIND = "before-upgrade"


def migrate() -> None:
    with backing_up_first():
        migrate_without_backup()


def migrate_without_backup() -> None:
    call_command(Migrate(), verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def backing_up_first() -> Iterator[None]:
    own = apps.get_app_config("chatapp")
    pre_migrate.connect(_back_up, own)
    try:
        yield
    finally:
        pre_migrate.disconnect(_back_up, own)


def _back_up(plan: Sequence[object], **_: Any) -> None:
    if not (plan and connection.vendor == "sqlite" and (state := schema.state()).latest):
        return
    ending = f"-at-{state.latest[:4]}-{len(state.applied)}.zip"
    path = folder.place_for(_KIND, ending)
    sys.stderr.write("The database needs migrating. Taking a backup first.\n")
    try:
        taking.take(path, with_uploads=False)  # No migration touches them.
    except Unavailable as error:
        raise Unavailable(f"{error.message} The database is not migrated without it.") from error
    folder.give_to_owner(path)
    # One for each state, or a migration that fails at every restart would push out the one from before it.
    earlier = sorted(set(path.parent.glob(f"{_KIND}-*.zip")) - {path}, reverse=True)
    kept = [each for each in earlier if not each.name.endswith(ending)][: KEPT - 1]
    for each in set(earlier) - set(kept):
        each.unlink()
    sys.stderr.write(
        f"To go back, install the earlier chatapp and run: chatapp restore {shlex.quote(str(path))}\n"
        f"The last {KEPT} such backups are kept.\n"
    )
