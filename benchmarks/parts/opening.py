"""What a conversation's length costs: the server when it is opened, and Chromium when it streams."""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.answers import Answer
from benchmarks.failure import Failure
from benchmarks.installation import USER, Installation
from benchmarks.report import Line, Row, compared
from benchmarks.visitor import Visitor

LENGTHS = (50, 5_000)
OPENING_LIMIT = 1.5
STREAMING_LIMIT = 1.1
"""No more, within the noise of one run."""
VISITS = 10
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def measure(installation: Installation, rounds: int) -> Iterator[Line]:
    yield f"Opening: {LENGTHS[0]} messages against {LENGTHS[1]:,}; median of {rounds} round(s)"
    paths, (few, many) = _conversations(installation)
    yield Row("queries", f"{few} to {many}", f"{many / few:.2f}x", "1x", many <= few)
    with installation.serve() as server:
        visitor = Visitor(server.url, USER, installation.password)
        visitor.visit(paths[0])
        opened = [_opening(visitor, paths) for _ in range(rounds)]
        yield _growth("ms for the page", opened, OPENING_LIMIT)
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=_chromium()).new_page(base_url=server.url)
            pairs = (cookie.split("=", 1) for cookie in visitor.cookie.split("; "))
            page.context.add_cookies(
                [{"name": name, "value": value, "url": server.url} for name, value in pairs]
            )
            costs = [_round(page, paths, seed) for seed in range(rounds + 1)][1:]
    yield _growth("Chromium: CPU ms to open", [[each[0] for each in pair] for pair in costs], OPENING_LIMIT)
    yield _growth(
        "Chromium: CPU ms for an answer", [[each[1] for each in pair] for pair in costs], STREAMING_LIMIT
    )


def _conversations(installation: Installation) -> tuple[list[str], list[int]]:
    printed = installation.run_module("benchmarks.long_conversations", *map(str, LENGTHS))
    rows = [line.split() for line in printed.splitlines()]
    return [f"/c/{row[0]}/" for row in rows], [int(row[1]) for row in rows]


def _opening(visitor: Visitor, paths: Sequence[str]) -> list[float]:
    times: dict[str, list[float]] = {path: [] for path in paths}
    for path in [*paths] * VISITS:
        start = time.perf_counter()
        visitor.fetch(path)
        times[path].append(1000 * (time.perf_counter() - start))
    return [median(each) for each in times.values()]


def _round(page: Page, paths: Sequence[str], seed: int) -> list[tuple[float, float]]:
    """They take turns to go first."""
    costs = {path: _in_browser(page, path, seed) for path in (paths[::-1] if seed % 2 else paths)}
    return [costs[path] for path in paths]


def _in_browser(page: Page, path: str, seed: int) -> tuple[float, float]:
    """The CPU time of the page's main thread, for opening it and for one streamed answer."""
    page.goto("/static/chatapp/logo.svg")
    meter = page.context.new_cdp_session(page)
    meter.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent() -> float:
        metrics = {each["name"]: each["value"] for each in meter.send("Performance.getMetrics")["metrics"]}
        return 1000 * float(metrics["TaskDuration"])

    page.goto(path, wait_until="networkidle")
    opened, turns = spent(), page.locator(".turn").count()
    page.fill("textarea[name=content]", Answer(rate=200, seed=seed).prompt)
    page.keyboard.press("Enter")
    page.wait_for_selector(f".turn:nth-of-type({turns + 1}) > [data-run-status=completed]")
    streamed = spent() - opened
    meter.detach()
    return opened, streamed


def _chromium() -> str:
    for name in (os.environ.get("CHROMIUM", ""), *_BROWSERS):
        if path := shutil.which(name):
            return path
    raise Failure("Chromium is not on PATH; install it, or name it in CHROMIUM.")


def _growth(label: str, pairs: Sequence[Sequence[float]], limit: float) -> Row:
    short, long = zip(*pairs, strict=True)
    return compared(label, f"{median(short):,.0f} to {median(long):,.0f}", long, short, limit)
