"""What the idle server holds, fresh and after use."""

import time
from collections.abc import Iterator

import orjson

from benchmarks import doors, load
from benchmarks.answers import Answer
from benchmarks.failure import Failure
from benchmarks.installation import USER, Installation
from benchmarks.processes import Server
from benchmarks.report import Line, Row
from benchmarks.visitor import Visitor
from chatapp.providers.builtin.sources import default_cache, sources_for

MEGABYTES = 150
IDLE_SECONDS = 7
"""By when chatapp has noticed that it is idle, and has given memory back."""


def measure(installation: Installation, streams: int) -> Iterator[Line]:
    yield "Memory: the idle server's resident set in MB (1,000,000 bytes), the model's process aside"
    with installation.serve() as server:
        yield _idle("endpoint: after start", server)
        for door in (doors.page(server, installation), doors.api(server, installation)):
            done = load.run(door, Answer(rate=200), streams)
        _browse(server, installation, done.replies[0])
        yield _idle(f"endpoint: after pages, {2 * streams} answers", server)

    model = next((source for source in sources_for("", default_cache()) if source.is_on_disk()), None)
    if model is None:
        yield "  built-in model: not measured, as it is not in the cache. `bin/start` fetches it."
        return
    with installation.serve_built_in(model.path) as server:
        if server.printed(r"is ready|No model can answer")[0] != "is ready":
            raise Failure(f"{model.name} did not start.")
        yield _idle("built-in model: after start", server)
        reply = load.ask_once(doors.api(server, installation), "Say hello in one word.")
        _browse(server, installation, reply)
        yield _idle("built-in model: after pages, 1 answer", server)


def _browse(server: Server, installation: Installation, reply: load.Reply) -> None:
    conversation = orjson.loads(reply.frames[0])["conversation_id"]
    visitor = Visitor(server.url, USER, installation.password)
    console = "/admin/chatapp/conversation/"
    for path in ("/", f"/c/{conversation}/", "/admin/", console, f"{console}{conversation}/change/"):
        visitor.visit(path)


def _idle(label: str, server: Server) -> Row:
    time.sleep(IDLE_SECONDS)
    held = server.resident_megabytes()
    return Row(label, f"{held:.1f}", target=str(MEGABYTES), met=held <= MEGABYTES)
