"""What all of chatapp's commands share: they work on an empty data folder, and fail in plain words."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import Error as DatabaseFailure
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from chatapp.agents import chat_models, defaults, versions
from chatapp.core.errors import ChatError
from chatapp.models import Tenant

MIGRATION_LOCK = int.from_bytes(b"chatapp")


class Command(BaseCommand):
    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        with plain_errors():
            self.prepare(**options)
            return super().execute(*args, **options)

    def prepare(self, **options: Any) -> None:
        """Migrate, and create what an installation starts with."""
        with _one_process_at_a_time():
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
            defaults.tenant(Tenant.DEFAULT)
            chat_models.register()
            versions.record_missing()


@contextmanager
def _one_process_at_a_time() -> Iterator[None]:
    if connection.vendor == "postgresql":
        import psycopg

        # Not from the pool, which would wait out its time limit and then not say why it had no connection.
        # The lock ends with this connection, however the process ends.
        with (
            connection.wrap_database_errors,
            psycopg.connect(**connection.get_connection_params(), autocommit=True) as holder,
        ):
            holder.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            yield
    else:
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            yield


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except ChatError as error:
        raise CommandError(error.message) from error
    except DatabaseFailure as error:
        name = connection.settings_dict["NAME"]
        raise CommandError(f"The database {name} cannot be used: {' '.join(str(error).split())}") from error
    except OSError as error:
        raise CommandError(str(error)) from error
