"""What a team adds: the time of members who work at once, and the CPU of a member's token."""

from collections.abc import Iterator

from benchmarks import doors, load
from benchmarks.answers import Answer
from benchmarks.installation import Installation
from benchmarks.report import Line, compared, spread

MEMBERS = 4
LIMIT = 1.2


def measure(installation: Installation, streams: int, rounds: int) -> Iterator[Line]:
    yield (
        f"Members: {MEMBERS} at once against one, and {streams} members' streams against as many single "
        f"agents'; median (range) of {rounds} round(s)"
    )
    with installation.serve() as server:
        for door in (doors.api(server, installation), doors.page(server, installation)):
            load.warm_up(door, streams)
            load.run(door, Answer(rate=400), streams, MEMBERS)
            one, several, singles, members = [], [], [], []
            for number in range(1, rounds + 1):
                short, answer = Answer(length=100, seed=number), Answer(seed=number)
                one.append(1000 * load.run(door, short, 1, 1).replies[0].seconds)
                several.append(1000 * load.run(door, short, MEMBERS, MEMBERS).replies[0].seconds)
                singles.append(load.run(door, answer, streams).cpu_ms_per_1000_tokens)
                members.append(load.run(door, answer, streams, MEMBERS).cpu_ms_per_1000_tokens)
            yield compared(f"{door.name}: ms for {MEMBERS} members", spread(several), several, one, LIMIT)
            yield compared(f"{door.name}: CPU ms per 1,000 tokens", spread(members), members, singles, LIMIT)
