"""`chatapp importchats FILE --user NAME`"""

import shutil
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from django.core.management import CommandError

from chatapp.accounts import users
from chatapp.management import base
from chatapp.management.progress import Progress
from chatapp.porting.importing.importer import Importer
from chatapp.porting.importing.parcel import Parcel
from chatapp.porting.report import Report


class Command(base.Command):
    help = "Import an export of ChatGPT, Claude, Open WebUI or chatapp. Only what is new is added."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", metavar="FILE", help="the ZIP as downloaded, or JSON; - is standard input"
        )
        parser.add_argument("--user", required=True, metavar="NAME")

    def handle(self, *, file: str, user: str, **options: Any) -> None:
        owner = users.find(user)
        with _seekable(file) as opened:
            parcel = Parcel(opened)
            progress = Progress(self.stdout, "Percent", 100)
            importer = Importer(owner, parcel, lambda *_: progress.show(parcel.percent))
            try:
                with progress:
                    importer.run()
                    progress.show(100)
            finally:
                if importer.report.seen:
                    self._print(importer.report)
        if not importer.report.seen:
            self.stdout.write("The export holds no conversations.")
        if failed := importer.report.failed:
            raise CommandError(f"{failed:,} of {importer.report.seen:,} conversations could not be imported.")

    def _print(self, report: Report) -> None:
        self.stdout.write(
            f"{', '.join(report.products)}: {report.added:,} added, {report.updated:,} updated, "
            f"{report.unchanged:,} unchanged, {report.empty:,} empty, {report.failed:,} failed; "
            f"{report.messages:,} new messages."
        )
        for label, count in report.losses:
            self.stdout.write(f"Left out: {label}: {count:,}")
        for problem in report.problems:
            self.stdout.write(f"Not imported: {problem.title!r}: {problem.reason}")


@contextmanager
def _seekable(name: str) -> Iterator[IO[bytes]]:
    with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
        if file.seekable():
            yield file
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            yield copy
