"""Mixed runs on a cluster whose servers and workers are killed at random. Takes some minutes.

Exits with 1 if anything is lost, repeated or left unfinished, or if a process grows.
"""

import asyncio
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import clustered, report
from benchmarks.failure import exit_with
from benchmarks.options import positive
from benchmarks.processes import ROOT, serving
from benchmarks.report import Line, Row
from benchmarks.soak import audit, growth, plan, tools
from benchmarks.soak.chats import Chat
from benchmarks.soak.trial import Trial
from launcher.cluster import Cluster

PROCESSES = 3
"""Of each role: one is spared, and with two more a run can be killed under several times."""
RESUME_SECONDS = 30
FLAT_FROM_RUNS = 500
"""In a shorter soak, processes are still warming up in the second quarter."""


def main() -> int:
    options = _options()
    print(
        f"{report.hardware()}; {PROCESSES} servers and {PROCESSES} workers; seed {options.seed}", flush=True
    )
    with tempfile.TemporaryDirectory(prefix="chatapp-soak-") as scratch:
        lines = _soak(options, options.keep or Path(scratch))
    print(*lines, sep="\n")
    return int(any(isinstance(line, Row) and line.met is False for line in lines))


def _options() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--runs", type=positive, default=1000, help="default: %(default)s")
    parser.add_argument("--kills", type=positive, default=50, help="default: %(default)s")
    parser.add_argument("--users", type=positive, default=24, help="at once; default: %(default)s")
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder for the logs and the data")
    options = parser.parse_args()
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists already")
    return options


def _soak(options: Namespace, folder: Path) -> list[Line]:
    chats = [Chat(turns) for turns in plan.conversations(options.seed, options.runs)]
    kills = plan.kills(options.seed, options.kills, options.runs, PROCESSES)
    ledger, agents = folder.absolute() / "ledger", folder / "agents.yaml"
    with serving("-m", "benchmarks.soak.model") as model:
        variables = clustered.variables(f"{model.url}/v1")
        variables |= {
            "CHATAPP_TOOL_MODULES": tools.__name__,
            tools.LEDGER: str(ledger),
            "PYTHONPATH": str(ROOT),
        }
        with Cluster(folder, variables, servers=PROCESSES, workers=PROCESSES) as cluster:
            ledger.touch()
            agents.write_text(plan.AGENTS)
            cluster.run("adduser", "soak")
            cluster.run("loadagents", agents)
            trial, began = Trial(cluster, chats, kills), time.monotonic()
            asyncio.run(trial.run(cluster.run("addtoken", "soak"), options.users, options.seed))
            executions = ledger.read_text().split()
            seconds = time.monotonic() - began
            return [
                *_faults(trial, executions),
                *_extent(trial, cluster, executions, seconds),
                *_growth(trial),
            ]


def _faults(trial: Trial, executions: Sequence[str]) -> Iterator[Line]:
    findings = list(audit.of_tools(trial.chats, executions))
    for chat, stored in zip(trial.chats, trial.stored, strict=True):
        findings += audit.of_chat(chat, stored)
    yield Row("", "figure", "", "at most")
    for fault in audit.Fault:
        places = [place for found, place in findings if found is fault]
        yield Row(fault, f"{len(places):,}", "", "0", not places)
        yield from (f"      {place}" for place in places[:5])
    # The model and the tools never pause for a second, so a longer silence is a run waiting to resume.
    silence = max(chat.longest_silence for chat in trial.chats)
    yield Row(
        "longest time to resume", f"{silence:.1f} s", "", f"{RESUME_SECONDS} s", silence <= RESUME_SECONDS
    )


def _extent(trial: Trial, cluster: Cluster, executions: Sequence[str], seconds: float) -> Iterator[Line]:
    """What the zeros are worth depends on how much the kills have hit."""
    stored = [each for each in trial.stored if each]
    runs = [run for each in stored for run in each["runs"] if not run["parent_run_id"]]
    messages = [message for each in stored for message in each["messages"]]
    [(resumed,)] = cluster.sql("SELECT count(*) FROM chatapp_run WHERE crashes > 0")
    yield Row("runs failed as `crashed`", str(sum(map(audit.has_crashed, runs))))
    yield f"What was tried, in {seconds:.0f} s"
    yield Row("runs", _counted(Counter(turn.kind for chat in trial.chats for turn in chat.turns)))
    yield Row("how they ended", _counted(Counter(run["status"] for run in runs)))
    yield Row("kills", _counted(Counter(kill.role for kill in trial.kills)))
    yield Row("runs whose worker was killed", f"{resumed:,}")
    yield Row("texts cut off by a kill", f"{sum(m['status'] == 'interrupted' for m in messages):,}")
    cut = sum(m["role"] == "tool" and "outcome is unknown" in m["content"] for m in messages)
    yield Row("tools run; cut off by a kill", f"{len(executions):,}; {cut:,}")
    events = sum(len(chat.events) for chat in trial.chats)
    yield Row("events seen; watchers cut off", f"{events:,}; {trial.broken_watches:,}")


def _growth(trial: Trial) -> Iterator[Line]:
    if sum(len(chat.turns) for chat in trial.chats) < FLAT_FROM_RUNS:
        yield f"Whether memory, threads and connections are flat is judged from {FLAT_FROM_RUNS} runs on."
        return
    yield "The spared processes: the median of each quarter of the time, and the last less the second"
    for name, samples in trial.samples.items():
        yield from growth.rows(name, samples)


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items()))


if __name__ == "__main__":
    exit_with(main)
