"""`chatapp restore FILE`"""

import shlex
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import Error as DatabaseFailure

from chatapp.backups import interruptions, upgrades
from chatapp.backups.manifest import SECRET
from chatapp.backups.restoring import Restore, Restored
from chatapp.core.errors import ChatError
from chatapp.core.text import counted
from chatapp.installation import locks, schema
from chatapp.management import base
from chatapp.models import KeyMark, keys


class Command(base.Command):
    help = "Replace everything with a backup, from either database. Stop all servers and workers first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=base.path)
        parser.add_argument("--discard", action="store_true", help="keep no backup of what is replaced")

    def prepare(self, **options: Any) -> None:
        """The present database may be newer, or damaged."""

    def handle(self, *, file: Path, discard: bool, **options: Any) -> None:
        with locks.one_process_at_a_time():
            restored = _restore(Restore(file, discard=discard))
            taken = f"{restored.manifest.created_at:%Y-%m-%d %H:%M} UTC"
            self.stdout.write(f"Restored the backup of {taken}: {restored.manifest.summary()}.")
            if (kept := restored.replaced) and kept.is_file():
                self.stdout.write(
                    f"What it replaced is kept. To undo: chatapp restore {shlex.quote(str(kept))}"
                )
            elif kept:
                self.stdout.write(f"The files that it replaced are kept in {kept}.")
            for warning in _warnings(restored):
                self.stderr.write(f"Warning: {warning}")
            if schema.state().pending:
                self.stdout.write("Migrating it to this version of chatapp.")
                upgrades.migrate_without_backup()
            if (
                restored.same_secret or SECRET in restored.manifest.folder
            ):  # Otherwise the right one may follow.
                KeyMark.add(keys.marks_in_use())


def _restore(restore: Restore) -> Restored:
    try:
        with interruptions.raising():
            return restore.run()
    except KeyboardInterrupt:
        raise CommandError("Interrupted. Nothing was changed.", returncode=130) from None
    except ChatError as error:
        cause = error.message
    except DatabaseFailure as error:
        cause = f"The restore failed: {base.cause_of(error).rstrip('.')}."
    except OSError as error:
        cause = f"The restore failed: {error}."
    outcome = "It is not complete: run it again." if restore.has_changed_anything else "Nothing was changed."
    raise CommandError(f"{cause} {outcome}")


def _warnings(restored: Restored) -> Iterator[str]:
    if not restored.same_secret:
        if SECRET in restored.manifest.folder:
            yield (
                "CHATAPP_SECRET_KEY differs from the generated secret that the backup was made under. Stored "
                "API keys were encrypted anew for it. Passwords and tokens work, and everyone signs in again."
            )
        else:
            now = "is not set now" if settings.SECRET_KEY_IS_GENERATED else "differs from the one set now"
            yield (
                f"The backup was made under a CHATAPP_SECRET_KEY that {now}. Set that one and restore "
                "again. Without it, passwords and tokens work, and everyone signs in again."
            )
    if restored.unreadable:
        yield (
            f"No key here opens {counted(restored.unreadable, 'stored secret')}. Start the server with the "
            "CHATAPP_SECRET_KEY that did, or enter the API keys again in the console."
        )
    if restored.missing:
        yield f"Neither the backup nor the storage has {counted(restored.missing, 'upload')} that it names."
