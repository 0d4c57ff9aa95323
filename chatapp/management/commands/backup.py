"""`chatapp backup FILE`"""

import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from chatapp.backups import interruptions, secrets, taking
from chatapp.core.text import counted
from chatapp.installation import locks, schema
from chatapp.management import base


class Command(base.Command):
    help = "Write the database, the uploads and the keys to one file. It is safe beside a running server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=base.path, help="it replaces an earlier backup")

    def prepare(self, **options: Any) -> None:
        """An older database is taken as it is: its server may still be running."""
        with locks.one_process_at_a_time():
            schema.refuse_newer(state := schema.state())
        if not state.latest:
            super().prepare(**options)

    def handle(self, *, file: Path, **options: Any) -> None:
        unreadable = secrets.count_unreadable()
        try:
            with interruptions.raising():
                taken = taking.take(Path(os.path.realpath(file)))
        except KeyboardInterrupt:
            raise CommandError("Interrupted. No backup was written.", returncode=130) from None
        megabytes = max(file.stat().st_size / 1e6, 0.1)  # "0.0 MB" would look empty.
        self.stdout.write(f"Wrote {file} ({megabytes:,.1f} MB): {taken.manifest.summary()}.")
        if settings.SECRET_KEY_IS_GENERATED:
            self.stdout.write("It holds the secret key too. Keep it as safe as the server.")
        else:
            self.stdout.write(
                "It does not hold CHATAPP_SECRET_KEY, which a restore needs. Keep that safe too."
            )
        if unreadable:
            self.stderr.write(
                f"Warning: this command's keys do not open {counted(unreadable, 'stored secret')}. "
                "If the server has a CHATAPP_SECRET_KEY, a restore needs it."
            )
        if taken.missing:
            self.stderr.write(
                f"Warning: the storage lacks {counted(len(taken.missing), 'upload')}, such as "
                f"{taken.missing[0]}, and so does the backup. "
                "Run it with the server's CHATAPP_DATA_DIR and CHATAPP_S3_URL."
            )
