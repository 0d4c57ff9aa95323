"""What the comparison needs of a chat server."""

import os
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import aiohttp

from benchmarks.peers.tab import Tab
from benchmarks.processes import Server, running

_NOT_INHERITED = ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH")


class Product(ABC):
    name: str

    def __init__(self, command: Sequence[str | Path], env: Mapping[str, str], folder: Path) -> None:
        """`command` starts the server, once it is given a port."""
        self._command = command
        self._env = {key: value for key, value in env.items() if key not in _NOT_INHERITED}
        self._folder = folder

    @abstractmethod
    def tabs(self, sessions: Sequence[aiohttp.ClientSession]) -> Sequence[Tab]:
        """A tab on each, and where the product has users, each of another user."""

    @contextmanager
    def started(self) -> Iterator[tuple[Server, float]]:
        """The server, and the seconds from its command until it had served its first page."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command, began = [*self._command, "--host", "127.0.0.1", "--port", str(port)], time.monotonic()
        env = self._env | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        with running(command, env=env, cwd=self._folder, url=f"http://127.0.0.1:{port}") as server:
            yield server, time.monotonic() - began


def environment(**settings: str) -> dict[str, str]:
    return {**os.environ, **settings}
