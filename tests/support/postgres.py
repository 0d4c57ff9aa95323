"""A PostgreSQL server of the test run's own, on a socket in a scratch folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path
from urllib.parse import quote

import psycopg

from tests.support.needs import missing
from tests.support.server import Installation


class Postgres:
    def __init__(self, folder):
        self.folder = folder
        self._numbers = count()

    def url(self, database):
        return f"postgresql://chatapp@{quote(str(self.folder), safe='')}/{database}"

    def new_database(self, *, migrated=False):
        return self.url(self._create(self._migrated if migrated else "template1"))

    @cached_property
    def _migrated(self):
        name = self._create("template1")
        Installation(self.folder / "template", CHATAPP_DATABASE_URL=self.url(name)).run("migrate")
        return name

    def _create(self, template):
        name = f"installation_{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name


def programs():
    on_path = [Path(found).resolve().parent for found in [shutil.which("postgres")] if found]
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return next((folder for folder in on_path + debian if (folder / "initdb").exists()), None)


@contextmanager
def postgres():
    if (bin_folder := programs()) is None:
        missing("PostgreSQL's server programs are not installed")
    with tempfile.TemporaryDirectory(prefix="chatapp-pg-") as name:
        folder, user = Path(name), None
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            user = "nobody"
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [bin_folder / program, "-D", folder / "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=chatapp", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        run("pg_ctl", "start", "-w", "-l", folder / "log", "-o", f"-k {folder} -h '' -F")
        try:
            yield Postgres(folder)
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
