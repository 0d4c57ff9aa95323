"""In a cluster each worker has a built-in model of its own, and the servers show how those are doing."""

import asyncio
from dataclasses import asdict
from time import monotonic
from typing import Any
from uuid import uuid4

from chatapp.events.relay import relay
from chatapp.providers.builtin import BuiltinModel, Status

REPORT_SECONDS = 1.0
FORGET_SECONDS = 5.0
_BEST_FIRST = ("ready", "loading", "converting", "downloading", "failed", "idle")


async def report(builtin: BuiltinModel) -> None:
    """For a worker, until cancelled."""
    name = uuid4().hex
    relay.listen("model.restart", lambda: builtin.start() if builtin.status.state == "failed" else None)
    while True:
        if builtin.status.state != "idle":
            relay.tell("model", name, asdict(builtin.status))
        await asyncio.sleep(REPORT_SECONDS)


class Reports:
    """For a server."""

    def __init__(self) -> None:
        self._heard: dict[str, tuple[float, Status]] = {}
        relay.listen("model", self._hear)

    @property
    def best(self) -> Status:
        """From any thread."""
        statuses = [status for _, status in self._recent().values()]
        return min(statuses, key=lambda status: _BEST_FIRST.index(status.state), default=Status("idle"))

    def _hear(self, worker: str, fields: dict[str, Any]) -> None:
        self._heard = self._recent() | {worker: (monotonic(), Status(**fields))}

    def _recent(self) -> dict[str, tuple[float, Status]]:
        return {name: heard for name, heard in self._heard.items() if monotonic() - heard[0] < FORGET_SECONDS}
