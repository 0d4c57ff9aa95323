"""What an answer ten times as long costs."""

from collections.abc import Iterator, Sequence
from statistics import median

from benchmarks import doors, load
from benchmarks.answers import Answer
from benchmarks.installation import Installation
from benchmarks.report import Line, Row, compared

SHORT, LONG = 400, 4000
RATE = 800
"""The short answer arrives in about 10 groups, and the long one in about 100."""
TIMES_THE_SHORT = 12


def measure(installation: Installation, shapes: Sequence[str], streams: int, rounds: int) -> Iterator[Line]:
    yield (
        f"Length: {SHORT} and {LONG:,} tokens at {RATE} a second, {streams} streams at once; "
        f"cost an answer, median of {rounds} round(s)"
    )
    with installation.serve() as server:
        for door in (doors.api(server, installation), doors.page(server, installation)):
            load.warm_up(door, streams)
            for shape in shapes:
                short, long = [], []
                for number in range(1, rounds + 1):
                    short.append(load.run(door, Answer(shape, SHORT, RATE, number), streams))
                    long.append(load.run(door, Answer(shape, LONG, RATE, number), streams))
                yield from _rows(f"{door.name}, {shape}", short, long)


def _rows(name: str, short: Sequence[load.Round], long: Sequence[load.Round]) -> Iterator[Row]:
    yield _growth(
        f"{name}: CPU ms", [r.cpu_ms_per_answer for r in short], [r.cpu_ms_per_answer for r in long]
    )
    yield _growth(f"{name}: bytes", [r.bytes_per_answer for r in short], [r.bytes_per_answer for r in long])
    # What every answer costs once flatters the ratios above. These stretches of the long answer hold none of
    # it: their ratio is 1 if the cost is linear, and 3 if it is all quadratic.
    early, late = (
        median(1000 * sum(r.cpu_by_tenth[n : n + 3]) / len(r.replies) for r in long) for n in (1, 6)
    )
    yield Row(f"{name}: CPU ms, early and late", f"{early:,.0f} to {late:,.0f}", f"{late / early:.2f}x")


def _growth(label: str, short: Sequence[float], long: Sequence[float]) -> Row:
    return compared(label, f"{median(short):,.0f} to {median(long):,.0f}", long, short, TIMES_THE_SHORT)
