"""Start PostgreSQL, Redis, two servers and two workers on this machine, to try a cluster out."""

import json
import os
import re
import shlex
import signal
import sys
import time
from argparse import REMAINDER, ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import platformdirs
from filelock import FileLock, Timeout

from launcher.cluster import CHATAPP, Cluster, environment
from launcher.process import LaunchError

RESTART_SECONDS = 5
_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> None:
    options = _options()
    data = os.environ.get("CHATAPP_DATA_DIR") or platformdirs.user_data_path("chatapp", appauthor=False)
    folder = (options.folder or Path(data, "cluster")).expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(folder / "cluster.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if options.command:
            _become(options.command, folder)
        raise LaunchError(
            f"A cluster is already running in {folder}. Stop it, or choose a --folder."
        ) from None
    if options.command:
        raise LaunchError(f"No cluster is running in {folder}. Start one with bin/cluster.")
    for number in _ENDINGS:
        signal.signal(number, _interrupt)
    own = {name: value for name, value in os.environ.items() if name.startswith("CHATAPP_")}
    cluster = Cluster(folder, own, first_port=options.port)
    (folder / "variables.json").touch(mode=0o600)
    (folder / "variables.json").write_text(json.dumps(cluster.variables))
    print("Starting PostgreSQL, Redis, two servers and two workers.", flush=True)
    try:
        with suppress(KeyboardInterrupt), cluster:
            print(_greeting(cluster, named=bool(options.folder)), flush=True)
            _supervise(cluster)
    finally:
        (folder / "variables.json").unlink()


def _options() -> Namespace:
    parser = ArgumentParser(prog="bin/cluster", description=__doc__)
    parser.add_argument(
        "--folder", type=Path, help="for all data and logs; default: cluster/ in the data folder"
    )
    parser.add_argument(
        "--port", type=int, default=8001, help="the first server's, if it is free; default: %(default)s"
    )
    parser.add_argument("command", nargs=REMAINDER, help="a chatapp command, for the cluster that is running")
    options = parser.parse_args()
    if not 0 <= options.port < 65535:
        parser.error(f"--port must be between 0 and 65534, not {options.port}")
    return options


def _become(command: list[str], folder: Path) -> NoReturn:
    variables = json.loads((folder / "variables.json").read_text())
    os.execve(CHATAPP[0], [*CHATAPP, *command], environment(variables))


def _interrupt(*_: object) -> NoReturn:
    for number in _ENDINGS:  # A second Ctrl+C must not cut the clearing up short.
        signal.signal(number, signal.SIG_IGN)
    with suppress(OSError):  # The terminal may be gone.
        os.write(sys.stdout.fileno(), b"\nStopping.\n")
    raise KeyboardInterrupt


def _greeting(cluster: Cluster, *, named: bool) -> str:
    addresses = " and ".join(f"{url}/" for url in cluster.urls)
    lines = [f"The cluster is serving {addresses}. Stop it with Ctrl+C.", ""]
    if link := re.search(r"^\s+(http\S+)$", cluster.servers[0].output, re.MULTILINE):
        lines += ["Open this link to become its administrator. It works once:", "", f"    {link[1]}", ""]
    else:
        lines += [f"Sign in at {cluster.urls[0]}/accounts/login/", ""]
    folder = f" --folder {shlex.quote(str(cluster.folder))}" if named else ""
    lines += [f"Its data are in {cluster.folder}, and each process's output in logs/ there."]
    lines += [
        "Run commands against it from another terminal:",
        "",
        f"    bin/cluster{folder} doctor",
        "",
    ]
    lines += [
        f"Kill any of these to see what happens. It is started again after {RESTART_SECONDS} seconds.",
        "",
    ]
    return "\n".join([*lines, *(f"    {each.name:9} pid {each.pid}" for each in cluster.processes), ""])


def _supervise(cluster: Cluster) -> NoReturn:
    while True:
        time.sleep(0.5)
        if ended := [process for process in cluster.processes if not process.running]:
            print(f"Ended: {', '.join(process.name for process in ended)}.", flush=True)
            time.sleep(RESTART_SECONDS)
        for process in ended:
            try:
                process.start()
                print(f"Started again: {process.name}, pid {process.pid}.", flush=True)
            except LaunchError as error:
                print(error, flush=True)


if __name__ == "__main__":
    try:
        main()
    except (LaunchError, OSError) as error:
        sys.exit(f"bin/cluster: {error}")
