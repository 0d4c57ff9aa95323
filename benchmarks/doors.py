"""The websockets that answers come through, and how to tell that one has ended and is whole."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import orjson
from django.conf import settings

from benchmarks import partials
from benchmarks.installation import USER, Installation
from benchmarks.processes import Server
from benchmarks.visitor import Visitor
from chatapp.rendering.markdown import render

_RUN = re.compile(r'id="run-([\w-]+)" data-run-status')
_RUN_ENDED = re.compile(r'id="run-([\w-]+)"(?:><i)? data-run-status="(completed|failed|cancelled)"')
"""As a change, or in a turn that is drawn anew for a client that fell behind."""


@dataclass(frozen=True)
class Door:
    """Speaks in JSON events."""

    name: str
    server: Server
    path: str
    headers: Mapping[str, str]

    def outcome(self, frames: Sequence[str]) -> str | None:
        """How the run has ended, if it has with the last frame. A member's run does not count."""
        last = orjson.loads(frames[-1])
        ended = last["type"] in ("run_finished", "error") and not last.get("parent_message_id")
        return last.get("status", "refused") if ended else None

    def shows(self, frames: Sequence[str], texts: Sequence[str]) -> bool:
        messages: defaultdict[str | None, str] = defaultdict(str)
        for event in map(orjson.loads, frames):
            if event["type"] == "message_chunk":
                messages[event.get("message_id")] += event["content"]
        return sorted(messages.values()) == sorted(texts)


class PageDoor(Door):
    """Speaks in htmx partials. Only the replies to requests are JSON."""

    def outcome(self, frames: Sequence[str]) -> str | None:
        return super().outcome(frames) if frames[-1].startswith("{") else page_outcome(frames)

    def shows(self, frames: Sequence[str], texts: Sequence[str]) -> bool:
        return page_shows(frames, texts)


def page_outcome(frames: Sequence[str]) -> str | None:
    if not (ended := dict(_RUN_ENDED.findall(frames[-1]))):
        return None
    return ended.get(next(drawn[1] for frame in frames if (drawn := _RUN.search(frame))))


def page_shows(frames: Sequence[str], texts: Sequence[str]) -> bool:
    if not settings.configured:  # The renderer translates its labels.
        settings.configure(USE_I18N=False)
    shown = partials.answers_after(frame for frame in frames if not frame.startswith("{"))
    wanted = [partials.parse(render(text)) for text in texts]
    return sorted(str(each.children) for each in shown) == sorted(str(each.children) for each in wanted)


def relay(server: Server) -> Door:
    return Door("relay", server, "/", {})


def api(server: Server, installation: Installation) -> Door:
    return Door("API", server, "/ws/v1/", {"Authorization": f"Bearer {installation.token}"})


def page(server: Server, installation: Installation) -> Door:
    visitor = Visitor(server.url, USER, installation.password)
    return PageDoor("page", server, "/ws/page/", {"Origin": server.url, "Cookie": visitor.cookie})
