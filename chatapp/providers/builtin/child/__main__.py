"""Does the job that the server writes to standard input, and lives until that closes."""

import ctypes
import os
import signal
import sys
import threading

from chatapp.providers.builtin.child.files import obtain
from chatapp.providers.builtin.child.serve import serving
from chatapp.providers.builtin.protocol import JOB, REPORT, Failure, Progress, Report
from chatapp.providers.builtin.status import CannotRun

PR_SET_PDEATHSIG = 1


def main() -> None:
    if sys.platform == "linux":
        # llama.cpp holds the interpreter's lock while it loads, which would keep the watcher waiting.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    job = JOB.validate_json(sys.stdin.buffer.readline())
    watcher = threading.Thread(target=_exit_with_the_server, daemon=True)
    watcher.start()

    # Whatever a library prints joins the log, and cannot be taken for a report.
    reports = os.fdopen(os.dup(sys.stdout.fileno()), "wb", buffering=0)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def report(message: Report) -> None:
        reports.write(REPORT.dump_json(message) + b"\n")

    try:
        obtain(job.source, report)
        report(Progress("loading"))
        with serving(job) as listening:
            report(listening)
            watcher.join()
    except CannotRun as error:
        report(Failure(str(error)))


def _exit_with_the_server() -> None:
    # The system closes the pipe however the server ends. Reading through `sys.stdin` would hold its lock,
    # which makes the interpreter abort when the main thread exits.
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    main()
