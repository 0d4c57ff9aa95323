"""A Redis server that stores nothing: it only carries announcements."""

import secrets
import shutil
from pathlib import Path

from launcher.process import HOST, LaunchError, Process, free_port

MISSING = (
    "Redis is not installed. On Debian or Ubuntu: apt install redis-server. "
    "Elsewhere, put `redis-server` or `valkey-server` on PATH."
)


def program() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


class Redis(Process):
    def __init__(self, folder: Path, log: Path) -> None:
        if (found := program()) is None:
            raise LaunchError(MISSING)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        port, password = free_port(), secrets.token_hex(16)
        self.url = f"redis://:{password}@{HOST}:{port}/0"
        # In a file, since every user of the machine can read a command line.
        settings = folder.absolute() / "redis.conf"
        settings.write_text(f'bind {HOST}\nport {port}\nrequirepass {password}\nsave ""\n')
        super().__init__("redis", [found, settings], log=log, ready="Ready to accept connections", cwd=folder)
