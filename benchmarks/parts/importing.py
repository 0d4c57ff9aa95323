"""What `chatapp importchats` costs on a large export in ChatGPT's shape, against one a tenth of its size."""

import random
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from uuid import UUID

import orjson

from benchmarks.commands import Cost, cost_of
from benchmarks.installation import USER, installed
from benchmarks.report import Line, Row, compared

MEGABYTES = 500
MOST_MEGABYTES = 300
TIMES_THE_COST = 12
_TURNS = (1, 2, 3, 5, 8, 12, 20, 50)
_LONGEST_TURNS = 1_000


def measure(database_url: str | None, megabytes: int) -> Iterator[Line]:
    costs = []
    for size in (megabytes / 10, megabytes):
        with installed(database_url) as installation, tempfile.TemporaryDirectory() as scratch:
            conversations, messages = _write(path := Path(scratch, "conversations.json"), size)
            costs.append(_import(installation.env, path, f"{conversations:,} added", f"{messages:,} new"))
    small, large = costs
    yield f"Import: {megabytes} MB, {conversations:,} conversations, {messages:,} messages; and a tenth of it"
    peaks = f"{small.megabytes:.0f} to {large.megabytes:.0f}"
    yield Row("peak MB", peaks, target=str(MOST_MEGABYTES), met=large.megabytes < MOST_MEGABYTES)
    cpu = f"{small.cpu_seconds:.1f} to {large.cpu_seconds:.1f}"
    yield compared("CPU seconds", cpu, [large.cpu_seconds], [small.cpu_seconds], TIMES_THE_COST)
    yield Row("seconds", f"{small.seconds:.1f} to {large.seconds:.1f}")


def _write(path: Path, megabytes: float) -> tuple[int, int]:
    chance = random.Random(0)
    vocabulary = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(20_000)]
    prose = " ".join(chance.choices(vocabulary, [1 / rank for rank in range(1, 20_001)], k=500_000))
    conversations = messages = 0
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            turns = chance.choice(_TURNS) if conversations else _LONGEST_TURNS
            file.write((b"," if conversations else b"[") + orjson.dumps(_conversation(chance, prose, turns)))
            conversations, messages = conversations + 1, messages + 2 * turns
        file.write(b"]")
    return conversations, messages


def _conversation(chance: random.Random, prose: str, turns: int) -> dict[str, Any]:
    keys = [str(UUID(int=chance.getrandbits(128))) for _ in range(2 * turns + 1)]
    began = chance.uniform(1.68e9, 1.75e9)
    mapping: dict[str, Any] = {keys[0]: {"id": keys[0], "message": None, "parent": None}}
    for position, key in enumerate(keys[1:]):
        role, longest = ("assistant", 5_000) if position % 2 else ("user", 600)
        start = chance.randrange(len(prose) - longest)
        message = {
            "id": key,
            "author": {"role": role, "name": None, "metadata": {}},
            "create_time": began + position,
            "content": {
                "content_type": "text",
                "parts": [prose[start : start + chance.randint(20, longest)]],
            },
            "status": "finished_successfully",
            "metadata": {"finish_details": {"type": "stop"}, "citations": [], "model_slug": "some-model"},
            "recipient": "all",
        }
        mapping[key] = {"id": key, "message": message, "parent": keys[position]}
        mapping[keys[position]]["children"] = [key]
    return {
        "id": keys[0],
        "title": keys[0],
        "create_time": began,
        "mapping": mapping,
        "current_node": keys[-1],
    }


def _import(env: Mapping[str, str], path: Path, *expected: str) -> Cost:
    return cost_of(env, ["importchats", str(path), "--user", USER], expected)
