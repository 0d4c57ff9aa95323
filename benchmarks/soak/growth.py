"""Whether a process that lives through the soak holds more at its end."""

from collections.abc import Callable, Iterator, Sequence
from statistics import median

from benchmarks.clustered import CONNECTIONS, Holdings
from benchmarks.report import Row

_Meter = Callable[[Holdings], float]

# What the last quarter may have, given the second. The first is spent loading code and filling pools.
_FLAT: dict[str, tuple[_Meter, str, Callable[[float], float]]] = {
    "resident MiB": (lambda held: held.mebibytes, "+3%", lambda second: second * 1.03),
    "threads": (lambda held: held.threads, "+2", lambda second: second + 2),
    # They come and go with the conversations that the process has at the moment.
    "sockets and files": (lambda held: held.descriptors, "+10", lambda second: second + 10),
}


def rows(name: str, samples: Sequence[Holdings]) -> Iterator[Row]:
    quarters = [samples[len(samples) * n // 4 : len(samples) * (n + 1) // 4] for n in range(4)]
    for label, (meter, target, allowed) in _FLAT.items():
        values = [median(map(meter, quarter)) for quarter in quarters]
        change = f"{values[3] - values[1]:+.1f}"
        yield Row(f"{name}: {label}", _listed(values), change, target, values[3] <= allowed(values[1]))
    most = [max(held.database_connections for held in quarter) for quarter in quarters]
    yield Row(
        f"{name}: most database connections", _listed(most), "", str(CONNECTIONS), max(most) <= CONNECTIONS
    )


def _listed(values: Sequence[float]) -> str:
    return " ".join(f"{value:.0f}" for value in values)
