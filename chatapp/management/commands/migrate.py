"""Django's `migrate`, with the care that every other command takes."""

from typing import Any

from django.core.management.commands import migrate

from chatapp.backups import upgrades
from chatapp.installation import locks, schema
from chatapp.management import base


class Command(migrate.Command):
    help = "Bring the database up to this version of chatapp. Every other command does so too."

    def execute(self, *args: Any, **options: Any) -> str | None:
        """Its system checks are under the lock too: they fail while another process migrates SQLite."""
        with base.plain_errors(), locks.one_process_at_a_time(), upgrades.backing_up_first():
            schema.refuse_newer(schema.state())
            return super().execute(*args, **options)
