"""A cluster beside a single process on SQLite, under the same loads, through the page. Takes some minutes.

Exits with 1 if a target is missed or an answer does not arrive whole.
"""

import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks import clustered, report
from benchmarks.answers import Answer
from benchmarks.cluster import rounds
from benchmarks.cluster.rounds import Deployment, Round
from benchmarks.failure import Failure, exit_with
from benchmarks.installation import Installation, installed
from benchmarks.options import positive
from benchmarks.report import Line, Row, compared, spread
from launcher.cluster import Cluster

PARTS = ("streams", "crowd")
TIMES_THE_SINGLE = 2.0
CROWD_RATE = 10
"""Tokens a second: slow, so that the first answer is still streaming when the last has begun."""
_OWN = ("servers", "workers")
_WRITTEN = """
    SELECT (SELECT count(*) FROM chatapp_event), pg_total_relation_size('chatapp_event'),
        (pg_current_wal_lsn() - '0/0')::bigint
"""


def main() -> int:
    options = _options()
    print(f"{report.hardware()}; 2 servers and 2 workers", report.HEADER, sep="\n", flush=True)
    missed = False
    for line in _lines(options):
        print(line, flush=True)
        missed |= isinstance(line, Row) and line.met is False
    print("Every answer arrived whole.")
    return int(missed)


def _options() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.cluster", description=__doc__)
    parser.add_argument("--streams", type=positive, default=50, help="at full speed; default: %(default)s")
    parser.add_argument("--rounds", type=positive, default=3, help="of those; default: %(default)s")
    parser.add_argument("--crowd", type=positive, default=500, help="runs at once; default: %(default)s")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: both")
    return parser.parse_args()


def _lines(options: Namespace) -> Iterator[Line]:
    users = max(options.streams, options.crowd if "crowd" in options.parts else 0)
    with (
        tempfile.TemporaryDirectory(prefix="chatapp-benchmark-") as folder,
        installed(None) as installation,
        installation.serve() as server,
        Cluster(Path(folder), clustered.variables(installation.model_url)) as cluster,
    ):
        single = Deployment([server.url], _cookies(installation, users), {"single": [server.pid]})
        pids = {
            "servers": [each.pid for each in cluster.servers],
            "workers": [each.pid for each in cluster.workers],
            "PostgreSQL": [cluster.postgres.pid],
            "Redis": [cluster.redis.pid],
        }
        many = Deployment(cluster.urls, _cookies(replace(installation, env=cluster.env), users), pids)
        for deployment in single, many:
            rounds.run(deployment, Answer(rate=400), options.streams)
        if "streams" in options.parts:
            yield from _at_full_speed(single, many, cluster, options)
        if "crowd" in options.parts:
            sampled = replace(many, sampled=_OWN, database_port=cluster.postgres.port)
            yield from _crowd(single, sampled, options.crowd)


def _cookies(installation: Installation, users: int) -> list[str]:
    return installation.run_module("benchmarks.peers.signing_in", str(users)).split()


def _at_full_speed(
    single: Deployment, many: Deployment, cluster: Cluster, options: Namespace
) -> Iterator[Line]:
    answer = Answer()
    yield (
        f"{options.streams} streams, {answer.length} tokens at {answer.rate} a second; "
        f"median (range) of {options.rounds} round(s)"
    )
    [before] = cluster.sql(_WRITTEN)
    pairs = [
        [rounds.run(each, answer, options.streams) for each in (single, many)] for _ in range(options.rounds)
    ]
    [after] = cluster.sql(_WRITTEN)
    yield from _costs(*zip(*pairs, strict=True))
    thousands = options.rounds * options.streams * answer.length / 1000
    events, stored, logged = ((new - old) / thousands for old, new in zip(before, after, strict=True))
    yield Row("events per 1,000 tokens", f"{events:,.0f}")
    yield Row("KiB of log; of WAL per 1,000 tokens", f"{stored / 1024:,.0f}; {logged / 1024:,.0f}")
    idle = rounds.at_rest(replace(many, pids={**single.pids, **many.pids}))
    yield Row("at rest: CPU ms a second", ", ".join(f"{role} {ms:.0f}" for role, ms in idle.items()))


def _crowd(single: Deployment, many: Deployment, streams: int) -> Iterator[Line]:
    answer = Answer(rate=CROWD_RATE)
    yield f"{streams} runs at once, {answer.length} tokens at {answer.rate} a second"
    alone, done = rounds.run(single, answer, streams), rounds.run(many, answer, streams)
    if not done.together:
        raise Failure(f"The {streams} runs never streamed all at once: one ended before another had begun.")
    yield Row("all were streaming for", f"{done.together_seconds:.0f} s, {len(done.together)} samples")
    for role in _OWN:
        pids, limit = many.pids[role], clustered.CONNECTIONS
        most, ever = (
            max(sample[pid].database_connections for sample in samples for pid in pids)
            for samples in (done.together, done.throughout)
        )
        yield Row(
            f"{role}: most connections of one",
            f"{most}; {ever} with the start",
            "",
            str(limit),
            ever <= limit,
        )
        resting = sum(done.before[pid].mebibytes for pid in pids)
        added = max(sum(sample[pid].mebibytes for pid in pids) for sample in done.throughout) - resting
        yield Row(
            f"{role}: MiB each; KiB a stream", f"{resting / len(pids):,.0f}; {1024 * added / streams:,.0f}"
        )
    yield from _costs([alone], [done])


def _costs(alone: Sequence[Round], together: Sequence[Round]) -> Iterator[Row]:
    single = [each.cpu["single"] for each in alone]
    own = [sum(each.cpu[role] for role in _OWN) for each in together]
    yield Row("single: CPU ms per 1,000 tokens", spread(single))
    yield compared("cluster: CPU ms per 1,000 tokens", spread(own), own, single, TIMES_THE_SINGLE)
    for role in together[0].cpu:
        yield Row(
            f"  {'of it' if role in _OWN else 'beside it'}, {role}", spread([r.cpu[role] for r in together])
        )
    updates = (median(each.updates_an_answer for each in done) for done in (alone, together))
    yield Row("updates an answer: single; cluster", "; ".join(f"{number:.0f}" for number in updates))


if __name__ == "__main__":
    exit_with(main)
