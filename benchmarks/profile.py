"""Repeat one scenario on a warm server, for a profiler to watch: py-spy with --record, or any by the pid."""

import os
import shutil
import signal
import subprocess
import sysconfig
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from benchmarks import doors, load
from benchmarks.answers import SHAPES, Answer
from benchmarks.failure import Failure, exit_with
from benchmarks.installation import installed
from benchmarks.options import parser_for, positive


def main() -> int:
    options = _options()
    with installed(options.database_url) as installation:
        is_bare = options.door == "relay"
        with installation.serve_bare_relay() if is_bare else installation.serve() as server:
            product = doors.api if options.door == "api" else doors.page
            door = doors.relay(server) if is_bare else product(server, installation)
            load.warm_up(door, options.streams)
            print(f"The server's pid is {server.pid}.", flush=True)
            with recording(server.pid, options.record) if options.record else nullcontext():
                for number in range(1, options.rounds + 1):
                    answer = Answer(options.shape, options.tokens, options.rate, number)
                    print(_describe(load.run(door, answer, options.streams)), flush=True)
    return 0


def _options() -> Namespace:
    parser = parser_for("benchmarks.profile", __doc__)
    parser.add_argument("door", choices=("relay", "api", "page"))
    parser.add_argument("--shape", choices=SHAPES, default=Answer.shape, help="default: %(default)s")
    parser.add_argument("--tokens", type=positive, default=Answer.length, help="default: %(default)s")
    parser.add_argument("--rate", type=positive, default=Answer.rate, help="a second; default: %(default)s")
    parser.add_argument("--streams", type=positive, default=20, help="default: %(default)s")
    parser.add_argument("--rounds", type=positive, default=3, help="default: %(default)s")
    parser.add_argument(
        "--record", type=Path, metavar="FILE", help="a flame graph if it ends in .svg, else folded stacks"
    )
    return parser.parse_args()


def _describe(done: load.Round) -> str:
    tenths = " ".join(f"{1000 * seconds:.0f}" for seconds in done.cpu_by_tenth)
    return (
        f"{done.cpu_ms_per_1000_tokens:,.0f} CPU ms per 1,000 tokens, {done.bytes_per_answer:,.0f} bytes an "
        f"answer; {1000 * done.cpu_seconds:,.0f} ms in all, by tenth of the answer: {tenths}"
    )


@contextmanager
def recording(pid: int, file: Path) -> Iterator[None]:
    program = shutil.which(
        "py-spy", path=os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    )
    if program is None:
        raise Failure("--record needs py-spy: pip install py-spy")
    form = "flamegraph" if file.suffix == ".svg" else "raw"
    command: list[str | Path] = [
        program,
        "record",
        "--nonblocking",
        "--threads",
        f"--pid={pid}",
        f"--format={form}",
        "-o",
        file,
    ]
    with subprocess.Popen(command) as spy:
        try:
            yield
        finally:
            spy.send_signal(signal.SIGINT)  # On which it writes its file.
    if spy.returncode:
        raise Failure("py-spy could not record the server.")


if __name__ == "__main__":
    exit_with(main)
