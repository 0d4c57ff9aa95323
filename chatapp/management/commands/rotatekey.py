"""`chatapp rotatekey`"""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from chatapp import audit
from chatapp.installation import agreement, locks, presence
from chatapp.management import base
from chatapp.models import keys, rotation
from chatapp.retention import remnants


class Command(base.Command):
    help = "Encrypt all stored secrets under a new key. If it is interrupted, run it again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--lost", action="store_true", help="go on with this key although the database's own is lost"
        )

    def handle(self, *, lost: bool, **options: Any) -> None:
        with locks.one_process_at_a_time():
            if obstacle := _obstacle(lost):
                raise CommandError(f"Nothing was changed: {obstacle}")
            outcome = rotation.rotate()
        audit.record(None, "encryption_key.rotated", secrets=outcome.rotated, unreadable=outcome.unreadable)
        remnants.clear()
        self.stdout.write(f"Secrets now under the new key: {outcome.rotated:,}.")
        if settings.SECRET_KEY_IS_GENERATED:
            self.stdout.write(f"The key is in {keys.path()}. Take a new backup.")
        if outcome.unreadable:
            rows = "".join(f"\n  {row._meta.verbose_name} {row.pk}: {row}" for row in outcome.unreadable)
            raise CommandError(
                "No known key opens the secrets of these. Add the key that did to CHATAPP_OTHER_SECRET_KEYS "
                f"and run this again, or enter them again in the console:{rows}"
            )
        if not settings.SECRET_KEY_IS_GENERATED:
            self.stdout.write("CHATAPP_OTHER_SECRET_KEYS can now be unset.")


def _obstacle(lost: bool) -> str | None:
    live, own = presence.live(), presence.this_process()
    if any(process.secret != own.secret for process in live):
        return (
            "a running server or worker uses another secret key. "
            "Give both the same CHATAPP_SECRET_KEY, and restart the server first."
        )
    if settings.SECRET_KEY_IS_GENERATED and not all(process.here for process in live):
        return (
            "a running server or worker has another data folder, where it would not find the new key. "
            "Put a new key in CHATAPP_SECRET_KEY and the content of secret.key in CHATAPP_OTHER_SECRET_KEYS "
            "everywhere, restart, and try again."
        )
    if lost:
        return None
    if connection.vendor == "postgresql" and agreement.lacks_keys():
        return (
            "the database is used with a key that this process lacks. Add it to CHATAPP_OTHER_SECRET_KEYS. "
            "If it is lost, add --lost: everyone is signed out, and stored API keys must be entered again."
        )
    if not (settings.SECRET_KEY_IS_GENERATED or settings.SECRET_KEY_FALLBACKS or keys.stored()):
        return (
            "the key comes from the environment. Put a new one in "
            "CHATAPP_SECRET_KEY and the old one in CHATAPP_OTHER_SECRET_KEYS, restart, and try again."
        )
    return None
