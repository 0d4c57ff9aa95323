"""CPU per token, against a bare relay that carries the same answers in the same run."""

from collections.abc import Iterator
from statistics import mean

from benchmarks import doors, first_token, load
from benchmarks.answers import Answer
from benchmarks.installation import Installation
from benchmarks.report import Line, Row, compared, spread

TIMES_THE_RELAY = {"API": 2.0, "page": 2.5}


def measure(installation: Installation, streams: int, rounds: int) -> Iterator[Line]:
    answer = Answer()
    yield (
        f"Relay: {streams} streams at once, {answer.length} tokens at {answer.rate} a second; "
        f"median (range) of {rounds} round(s)"
    )
    with installation.serve_bare_relay() as bare, installation.serve() as server:
        order = [doors.relay(bare), doors.api(server, installation), doors.page(server, installation)]
        results: dict[str, list[load.Round]] = {door.name: [] for door in order}
        direct: list[float] = []
        for door in order:
            load.warm_up(door, streams)
        for number in range(1, rounds + 1):
            direct += first_token.direct_waits(installation.model_url, streams)
            for door in order:
                results[door.name].append(load.run(door, Answer(seed=number), streams))
            order.append(order.pop(0))  # So that no door always follows the same other.

    cpu = {name: [each.cpu_ms_per_1000_tokens for each in done] for name, done in results.items()}
    yield Row("relay: CPU ms per 1,000 tokens", spread(cpu["relay"]))
    for name, limit in TIMES_THE_RELAY.items():
        yield compared(f"{name}: CPU ms per 1,000 tokens", spread(cpu[name]), cpu[name], cpu["relay"], limit)
    for name, done in results.items():
        p50, p95 = (first_token.added_ms(done, direct, percentile) for percentile in (50, 95))
        yield Row(f"{name}: added ms to first token", f"p50 {p50:.0f}, p95 {p95:.0f}")
    for name, done in results.items():
        size, frames = mean(r.bytes_per_answer for r in done), mean(r.frames_per_answer for r in done)
        yield Row(f"{name}: bytes an answer", f"{size:,.0f} in {frames:.0f} frames")
