"""The websockets that answers come through, and how to tell that one has ended and is whole."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import orjson

from benchmarks import partials
from benchmarks.installation import USER, Installation
from benchmarks.processes import Server
from benchmarks.visitor import Visitor
from chatapp.rendering.markdown import render

_RUN_ENDED = re.compile(r'data-run-status="(?:completed|failed|cancelled)"')


@dataclass(frozen=True)
class Door:
    """Speaks in JSON events."""

    name: str
    server: Server
    path: str
    headers: Mapping[str, str]

    def is_last(self, frame: str) -> bool:
        return orjson.loads(frame)["type"] in ("run_finished", "error")

    def has_completed(self, frames: Sequence[str]) -> bool:
        return bool(orjson.loads(frames[-1]).get("status") == "completed")

    def shows(self, frames: Sequence[str], text: str) -> bool:
        events = map(orjson.loads, frames)
        return "".join(event["content"] for event in events if event["type"] == "message_chunk") == text


class PageDoor(Door):
    """Speaks in htmx partials. Only the replies to requests are JSON."""

    def is_last(self, frame: str) -> bool:
        return super().is_last(frame) if frame.startswith("{") else bool(_RUN_ENDED.search(frame))

    def has_completed(self, frames: Sequence[str]) -> bool:
        return 'data-run-status="completed"' in frames[-1]

    def shows(self, frames: Sequence[str], text: str) -> bool:
        shown = partials.answer_after(frame for frame in frames if not frame.startswith("{"))
        return shown.children == partials.parse(render(text)).children


def relay(server: Server) -> Door:
    return Door("relay", server, "/", {})


def api(server: Server, installation: Installation) -> Door:
    return Door("API", server, "/ws/v1/", {"Authorization": f"Bearer {installation.token}"})


def page(server: Server, installation: Installation) -> Door:
    visitor = Visitor(server.url, USER, installation.password)
    return PageDoor("page", server, "/ws/page/", {"Origin": server.url, "Cookie": visitor.cookie})
