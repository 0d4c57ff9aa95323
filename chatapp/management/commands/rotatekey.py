"""`chatapp rotatekey`"""

from typing import Any

from django.conf import settings
from django.core.management import CommandError

from chatapp import audit
from chatapp.management import base, key_users
from chatapp.models import keys, rotation
from chatapp.retention import remnants


class Command(base.Command):
    help = "Encrypt all stored secrets under a new key. If it is interrupted, run it again."

    def handle(self, **options: Any) -> None:
        if not key_users.all_know(settings.SECRET_KEY):
            raise CommandError(
                "Nothing was changed: a running server does not know this secret key. "
                "Give both the same CHATAPP_SECRET_KEY, and restart the server first."
            )
        if not (settings.SECRET_KEY_IS_GENERATED or settings.SECRET_KEY_FALLBACKS or keys.stored()):
            raise CommandError(
                "Nothing was changed: the key comes from the environment. Put a new one in "
                "CHATAPP_SECRET_KEY and the old one in CHATAPP_OTHER_SECRET_KEYS, restart, and try again."
            )
        outcome = rotation.rotate()
        audit.record(None, "encryption_key.rotated", secrets=outcome.rotated, unreadable=outcome.unreadable)
        remnants.clear()
        self.stdout.write(f"Secrets now under the new key: {outcome.rotated:,}.")
        if settings.SECRET_KEY_IS_GENERATED:
            self.stdout.write(f"The key is in {keys.path()}. Back it up with the database.")
        if outcome.unreadable:
            rows = "".join(f"\n  {row._meta.verbose_name} {row.pk}: {row}" for row in outcome.unreadable)
            raise CommandError(
                "No known key opens the secrets of these. Add the key that did to CHATAPP_OTHER_SECRET_KEYS "
                f"and run this again, or enter them again in the console:{rows}"
            )
        if not settings.SECRET_KEY_IS_GENERATED:
            self.stdout.write("CHATAPP_OTHER_SECRET_KEYS can now be unset.")
