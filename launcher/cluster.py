"""PostgreSQL, Redis, servers and workers, on loopback and in one folder."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from launcher import postgres, redis
from launcher.process import HOST, LaunchError, Process, free_port

ROOT = Path(__file__).resolve().parent.parent
CHATAPP = (sys.executable, str(ROOT / "manage.py"))
_DATABASE = "chatapp"


def missing() -> list[str]:
    """What has to be installed first."""
    needs = {postgres.MISSING: postgres.programs(), redis.MISSING: redis.program()}
    return [advice for advice, found in needs.items() if found is None]


class Server(Process):
    """It keeps its port over a restart, so that clients find their way back."""

    def __init__(self, name: str, port: int, log: Path, env: Mapping[str, str]) -> None:
        self.url = f"http://{HOST}:{port}"
        command = [*CHATAPP, "serve", "--port", str(port)]
        super().__init__(name, command, log=log, ready="chatapp is serving", env=env)


class Cluster:
    """`with Cluster(folder) as cluster:` starts all, and at its end nothing is left running.

    `cluster["worker1"]` is a `Process`; the others are `postgres`, `redis`, `server1` and so on.
    chatapp's processes get `variables`, and none of this process's own `CHATAPP_*`.
    """

    def __init__(
        self,
        folder: Path,
        variables: Mapping[str, str] | None = None,
        *,
        servers: int = 2,
        workers: int = 2,
        first_port: int | None = None,
        postgres_settings: Sequence[str] = (),
    ) -> None:
        if advice := missing():
            raise LaunchError("\n".join(advice))
        self.folder = folder = folder.absolute()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (logs := folder / "logs").mkdir(mode=0o700, exist_ok=True)
        self.postgres = postgres.Postgres(folder / "postgres", logs / "postgres.log", postgres_settings)
        self.redis = redis.Redis(folder / "redis", logs / "redis.log")
        self.database_url = self.postgres.url(_DATABASE)
        self.variables = {
            **(variables or {}),
            "CHATAPP_DATA_DIR": str(folder / "data"),
            "CHATAPP_DATABASE_URL": self.database_url,
            "CHATAPP_REDIS_URL": self.redis.url,
        }
        self.env = environment(self.variables)
        self.servers = [
            Server(
                f"server{n}", free_port(first_port and first_port + n - 1), logs / f"server{n}.log", self.env
            )
            for n in range(1, servers + 1)
        ]
        working = [*CHATAPP, "worker"]
        self.workers = [
            Process(
                f"worker{n}", working, log=logs / f"worker{n}.log", ready="chatapp is working", env=self.env
            )
            for n in range(1, workers + 1)
        ]

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __getitem__(self, name: str) -> Process:
        return {process.name: process for process in self.processes}[name]

    @property
    def processes(self) -> list[Process]:
        return [self.postgres, self.redis, *self.servers, *self.workers]

    @property
    def urls(self) -> list[str]:
        return [server.url for server in self.servers]

    def start(self) -> None:
        """Whatever is not running. chatapp's processes start together."""
        self.start_storage()
        _start([*self.servers, *self.workers])

    def start_storage(self) -> None:
        """Enough for commands."""
        _start([self.postgres, self.redis])
        postgres.create_database(self.postgres.url(), _DATABASE)

    def stop(self) -> None:
        """In good order: the storage last, so that runs can be handed over."""
        try:
            for group in [*self.servers, *self.workers], [self.redis, self.postgres]:
                for process in group:
                    process.stop(wait=False)
                for process in group:
                    process.wait_until_ended()
        finally:
            self.kill()

    def kill(self) -> None:
        for process in reversed(self.processes):
            process.kill()

    def run(self, *arguments: str | Path) -> str:
        """One of chatapp's commands. Returns what it prints."""
        result = subprocess.run(
            [*CHATAPP, *arguments], env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        if result.returncode:
            raise LaunchError(f"chatapp {arguments[0]}: {result.stderr.strip()}")
        return result.stdout.strip()

    def sql(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        return postgres.execute(self.database_url, statement, *values)


def environment(variables: Mapping[str, str]) -> dict[str, str]:
    """This process's own, with these variables as chatapp's only settings."""
    inherited = {
        key: value for key, value in os.environ.items() if not key.startswith(("CHATAPP_", "DJANGO_"))
    }
    return inherited | dict(variables)


def _start(processes: Sequence[Process]) -> None:
    stopped = [process for process in processes if not process.running]
    for process in stopped:
        process.start(wait=False)
    for process in stopped:
        process.wait_until_ready()
