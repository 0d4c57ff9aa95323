"""Runs that stay in flight until a test lets them land, and what must be true of them afterwards.

Each finishes a tool first. Then, in each process in turn, one streams text and the next waits in a tool.
"""

import asyncio
import json
import secrets
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from tests.faults.watcher import PATIENCE, Watcher, eventually
from tests.support import sockets
from tests.support.model_server import Call

AGENTS = "name: assistant\ntools: [transfer]\n"
TOOLS = "tests.faults.tools"


def callers(path):
    return [int(pid) for pid in path.read_text().split()] if path.exists() else []


@dataclass
class Run:
    folder: Path
    watcher: Watcher = None
    streams: bool = None
    asked: int = 0
    """How often the model was asked for the step that the fault falls into."""

    @property
    def pid(self):
        """Of the process in which it began."""
        return callers(self.folder / "first")[0]

    @property
    def in_flight(self):
        if self.streams:
            return any("w3" in event["content"] for event in self.watcher.of_type("message_chunk"))
        return callers(self.folder / "second") and len(self.watcher.of_type("tool_started")) == 2


class Flight:
    """`sql(statement)` reads the database."""

    def __init__(self, folder, model, urls, token, sql):
        self.runs = []
        self.padding = 0
        """Random bytes to add to each word."""
        self.late_call = None
        """What a first answer ends with if its run has been asked for again meanwhile."""
        self._folder, self._urls, self._token, self._sql = folder, urls, token, sql
        self._landing = folder / "landing"
        self._steps = Counter()
        model.reset()
        model.respond = self._respond

    @property
    def streaming(self):
        return [run for run in self.runs if run.streams]

    @property
    def busiest_pid(self):
        return Counter(run.pid for run in self.runs).most_common(1)[0][0]

    async def take_off(self, count=4):
        for number in range(len(self.runs), len(self.runs) + count):
            self.runs.append(run := Run(self._folder / f"run{number}"))
            run.folder.mkdir()
            first = number % len(self._urls)
            urls = self._urls[first:] + self._urls[:first]
            async with sockets.over_tcp(urls[0], self._token) as socket:
                run.watcher = Watcher(urls, self._token, await socket.send(f"Run {number}"))
        await eventually(lambda: all(run.in_flight for run in self.runs), "the runs to be in flight")

    async def goes_on(self):
        await asyncio.gather(*(run.watcher.goes_on() for run in self.streaming))

    def release(self):
        self._landing.touch()

    async def land(self):
        """Let the runs end, and check what each watcher has against what is stored."""
        self.release()
        async with asyncio.timeout(PATIENCE):
            await asyncio.gather(*(run.watcher.task for run in self.runs))
        for run in self.runs:
            await self._check(run)

    async def abandon(self):
        self.release()
        tasks = [run.watcher.task for run in self.runs if run.watcher]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def stored(self, run, columns, table="chatapp_run", order="1"):
        id = run.watcher.receipt["conversation_id"].replace("-", "")
        return self._sql(f"SELECT {columns} FROM {table} WHERE conversation_id = '{id}' ORDER BY {order}")

    def attempts(self):
        """Each run's attempt and crashes."""
        return [self.stored(run, "attempt, crashes")[0] for run in self.runs]

    async def _check(self, run):
        watcher = run.watcher
        log = [json.loads(frame) for (frame,) in self.stored(run, "frame", "chatapp_event", "seq")]
        assert [event["seq"] for event in watcher.events] == list(range(1, len(log) + 1))
        assert watcher.events == log
        assert [event["status"] for event in watcher.of_type("run_finished")] == ["completed"]
        shown = {}
        for chunk in watcher.of_type("message_chunk"):
            shown[chunk["message_id"]] = shown.get(chunk["message_id"], "") + chunk["content"]
        async with aiohttp.ClientSession(headers=sockets.bearer(self._token)) as http:
            response = await http.get(
                f"{self._urls[0]}/api/v1/conversations/{watcher.receipt['conversation_id']}"
            )
            messages = (await response.json())["messages"]
        assert shown == {each["id"]: each["content"] for each in messages if each["role"] == "assistant"}
        assert messages[-1]["content"].endswith("The end.")
        assert len(callers(run.folder / "first")) == 1
        assert len(callers(run.folder / "second")) == (0 if run.streams else 1)

    def _respond(self, body):
        question = next(each["content"] for each in body["messages"] if each["role"] == "user")
        if not question.startswith("Run "):
            return ["OK."]
        run = self.runs[int(question.split()[1])]
        match sum(each["role"] == "tool" for each in body["messages"]):
            case 0:
                return ["First this.", Call("transfer", path=str(run.folder / "first"))]
            case 1:
                run.asked += 1
                if run.streams is None:
                    self._steps[run.pid] += 1
                    run.streams = self._steps[run.pid] % 2 == 1
                if run.streams:
                    return self._words(run, run.asked)
                return [Call("transfer", path=str(run.folder / "second"), until=str(self._landing))]
        return ["The end."]

    def _words(self, run, asking):
        number, deadline = 0, time.monotonic() + 5 * PATIENCE
        while not self._landing.exists() and time.monotonic() < deadline:
            yield f"w{(number := number + 1)}{secrets.token_urlsafe(self.padding)} "
            yield 0.1
        yield self.late_call if self.late_call and asking < run.asked else "The end."
