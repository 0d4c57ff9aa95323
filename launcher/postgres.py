"""A PostgreSQL server in a folder, and databases on any server."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg

from launcher.process import HOST, LaunchError, Process, free_port

USER = "chatapp"
MISSING = (
    "PostgreSQL's server programs are not installed. On Debian or Ubuntu: apt install postgresql. "
    "Elsewhere, put the folder with `postgres` and `initdb` on PATH."
)


def programs() -> Path | None:
    on_path = [Path(found).resolve().parent for found in [shutil.which("postgres")] if found]
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return next((folder for folder in on_path + debian if (folder / "initdb").exists()), None)


class Postgres(Process):
    """Its data are in `folder`, and are kept from one start to the next. `settings` are `name=value`."""

    stop_signal = signal.SIGINT  # On SIGTERM it would wait for its clients to leave.
    kill_signal = signal.SIGQUIT  # All its processes end at once, and the next start recovers from a crash.

    def __init__(self, folder: Path, log: Path, settings: Sequence[str] = ()) -> None:
        if (found := programs()) is None:
            raise LaunchError(MISSING)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        self.port = free_port()
        self._programs = found
        self._seen_as, self._identity = _hand_over(folder)
        if not (secret := folder / "password").exists():
            secret.write_text(secrets.token_hex(16))
            secret.chmod(0o644)  # The folder keeps others out.
        self.password = secret.read_text()
        own = [f"listen_addresses={HOST}", f"port={self.port}", "unix_socket_directories=", "lc_messages=C"]
        command: list[str | Path] = [
            found / "postgres",
            "-D",
            self._seen_as / "data",
            *(f"--{s}" for s in [*own, *settings]),
        ]
        ready = "ready to accept connections"
        super().__init__("postgres", command, log=log, ready=ready, **self._identity)

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://{USER}:{self.password}@{HOST}:{self.port}/{database}"

    def start(self, *, wait: bool = True) -> None:
        if not (self.folder / "data").exists():
            self._initialise()
        super().start(wait=wait)

    def _initialise(self) -> None:
        """Under another name, so that an interrupted first start leaves no half-made server."""
        shutil.rmtree(self.folder / "draft", ignore_errors=True)
        command: list[str | Path] = [
            self._programs / "initdb",
            "-D",
            self._seen_as / "draft",
            f"--username={USER}",
        ]
        command += [f"--pwfile={self._seen_as / 'password'}", "--auth=scram-sha-256"]
        command += ["--encoding=UTF8", "--locale=C", "--no-sync"]
        result = subprocess.run(command, capture_output=True, text=True, **self._identity)
        if result.returncode:
            raise LaunchError(f"PostgreSQL could not be set up in {self.folder}: {result.stderr.strip()}")
        (self.folder / "draft").rename(self.folder / "data")


def _hand_over(folder: Path) -> tuple[Path, dict[str, Any]]:
    """PostgreSQL refuses to run as root. Returns the path by which it finds `folder`, and whom to run as."""
    if os.geteuid() != 0:
        return folder.absolute(), {"cwd": "/"}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    identity = {"cwd": "/", "user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    if not Path("/proc/self/fd").is_dir():
        return folder.absolute(), identity
    # It is given the open folder, since those above it, such as root's home, are closed to that user.
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    return Path(f"/proc/self/fd/{descriptor}"), identity | {"pass_fds": [descriptor]}


@contextmanager
def scratch_postgres(*settings: str) -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory(prefix="chatapp-postgres-") as name:
        server = Postgres(Path(name, "postgres"), Path(name, "postgres.log"), settings)
        try:
            server.start()
            yield server
        finally:
            server.kill()


def create_database(server_url: str, name: str, template: str = "template1") -> str:
    """Unless it exists. Returns its URL."""
    if not execute(server_url, f"SELECT 1 FROM pg_database WHERE datname = '{name}'"):
        execute(server_url, f"CREATE DATABASE {name} TEMPLATE {template}")
    parts = urlsplit(server_url)
    return f"{parts.scheme}://{parts.netloc}/{name}?{parts.query}".rstrip("?")


@contextmanager
def scratch_database(server_url: str) -> Iterator[str]:
    """One that lasts for the block, so that no existing one is written to."""
    name = f"chatapp_scratch_{secrets.token_hex(4)}"
    url = create_database(server_url, name)
    try:
        yield url
    finally:
        execute(server_url, f"DROP DATABASE {name} WITH (FORCE)")


def execute(url: str, statement: str, *values: object) -> list[tuple[Any, ...]]:
    """One statement, on a connection of its own. Returns its rows."""
    try:
        with psycopg.connect(url, autocommit=True, connect_timeout=10) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []
    except psycopg.Error as error:
        raise LaunchError(f"{statement}: {error}") from None
