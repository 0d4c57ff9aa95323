"""What all of chatapp's commands share: they work on an empty data folder, and fail in plain words."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import Error as DatabaseFailure
from django.db import connection

from chatapp.agents import chat_models, defaults, versions
from chatapp.core import outages
from chatapp.core.errors import ChatError
from chatapp.installation import agreement, locks, presence, schema
from chatapp.models import Tenant

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    requires_system_checks = []
    serves = False
    """Whether the process stays, as a server or a worker. Others then see it, and it must fit them."""

    def execute(self, *args: Any, **options: Any) -> str | None:
        with plain_errors():
            self.prepare(**options)
            return super().execute(*args, **options)

    def prepare(self, **options: Any) -> None:
        with locks.one_process_at_a_time(), ExitStack() as if_refused:
            if self.serves:
                self._presence = presence.Presence()
                if_refused.callback(self._presence.end)  # Or the next to start is refused on its account.
            migrate()
            if self.serves:
                agreement.join()
                for problem in agreement.file_problems():
                    logger.warning("%s", problem)
            self.furnish()
            if_refused.pop_all()

    def furnish(self) -> None:
        """Create what an installation starts with."""
        defaults.tenant(Tenant.DEFAULT)
        chat_models.register()
        versions.record_missing()


def path(argument: str) -> Path:
    """`Path.expanduser` would raise for a name such as ~chat.zip."""
    return Path(os.path.expanduser(argument))  # noqa: PTH111


def migrate() -> None:
    """For whoever holds the lock."""
    schema.refuse_newer(state := schema.state())
    if state.pending:
        from chatapp.backups import upgrades  # Most starts have nothing to migrate, and need none of it.

        upgrades.migrate()


def refuse_newer() -> None:
    """For Django's own commands, which say for themselves what else is wrong with a database."""
    with plain_errors(), suppress(DatabaseFailure):
        schema.refuse_newer(schema.state())


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except ChatError as error:
        raise CommandError(error.message) from error
    except DatabaseFailure as error:
        name = connection.settings_dict["NAME"]
        raise CommandError(f"The database {name} cannot be used: {cause_of(error)}") from error
    except OSError as error:
        raise CommandError(str(error)) from error


def cause_of(error: Exception) -> str:
    """SQLite says only "disk I/O error" under a quota."""
    cause = " ".join(str(error).split())
    if (outage := outages.cause_of(error)) and outage.message != outages.NO_DATABASE:
        return f"{cause.rstrip('.')}. {outage.message}"
    return cause
