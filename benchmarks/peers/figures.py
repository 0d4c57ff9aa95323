"""Taking one product's figures."""

import time
from argparse import Namespace
from collections.abc import Sequence
from statistics import median

from benchmarks.parts.memory import IDLE_SECONDS
from benchmarks.peers import crowd
from benchmarks.peers.product import Product
from benchmarks.processes import Server

ROWS = ("cpu", "first-token", "streams", "memory", "start")
CPU_STREAMS = 50
FIRST_TOKEN_STREAMS = 20
LADDER = (10, 20, 35, 50, 75, 100, 150, 200, 300, 400, 500)

Figures = dict[str, float]
"""By row."""


def take(product: Product, model_url: str, options: Namespace) -> Figures:
    """Prints each measurement as it is made."""
    print(product.name, flush=True)
    starts: list[float] = []
    if {"start", "memory"} & {*options.rows}:
        with product.started():  # The first start makes the database and the bytecode.
            pass
    for _ in range(options.rounds - 1 if "start" in options.rows else 0):
        with product.started() as (server, seconds):
            starts.append(_note_start(server, seconds))
    with product.started() as (server, seconds):
        starts.append(_note_start(server, seconds))
        figures = {"start": median(starts)}
        if "memory" in options.rows:
            figures["memory"] = _idle(server, "after its start")
        if {"cpu", "first-token", "streams"} & {*options.rows}:
            figures |= _under_load(product, server, model_url, options)
            if "memory" in options.rows:
                _idle(server, "after all that")
    return {row: figures[row] for row in options.rows}


def _under_load(product: Product, server: Server, model_url: str, options: Namespace) -> Figures:
    done: dict[int, list[crowd.Round]] = {}

    def rounds(streams: int, number: int) -> Sequence[crowd.Round]:
        while len(done.setdefault(streams, [])) < number:
            done[streams].append(crowd.run(product, server, model_url, streams, record=options.record))
            print(f"  {done[streams][-1]}", flush=True)
        return done[streams]

    figures: Figures = {}
    crowd.run(product, server, model_url, streams=5, rate=400)  # Has it import and connect what it needs.
    if "first-token" in options.rows:
        figures["first-token"] = median(r.added_ms for r in rounds(FIRST_TOKEN_STREAMS, options.rounds))
    if "cpu" in options.rows:
        figures["cpu"] = median(r.cpu_ms_per_1000_tokens for r in rounds(CPU_STREAMS, options.rounds))
    if "streams" in options.rows:
        figures["streams"] = 0
        for streams in sorted(options.ladder):
            if not all(each.held for each in rounds(streams, 1)):
                break
            figures["streams"] = streams
    return figures


def _note_start(server: Server, seconds: float) -> float:
    print(f"  started in {seconds:.2f} s, with {server.cpu_seconds():.2f} s of CPU", flush=True)
    return seconds


def _idle(server: Server, when: str) -> float:
    time.sleep(IDLE_SECONDS)
    mebibytes = server.resident_megabytes() * 1e6 / 2**20
    print(f"  holds {mebibytes:.0f} MiB {when}", flush=True)
    return mebibytes
