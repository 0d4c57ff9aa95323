"""The command itself. It starts before Django, whose settings may be what is wrong."""

import logging
import os
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from chatapp.doctor import findings, loading

SUMMARY = "Check the settings, database, Redis, workers, models, uploads and disk."
SECONDS = 20
MOST_SECONDS = 600


def main(arguments: list[str]) -> int:
    parser = ArgumentParser(prog="chatapp doctor", description=f"{SUMMARY} Exits with 1 if a check fails.")
    parser.add_argument("--strict", action="store_true", help="exit with 1 for a warning too")
    parser.add_argument(
        "--timeout", type=int, default=SECONDS, metavar="SECONDS", help=f"for each check; default: {SECONDS}"
    )
    options = parser.parse_args(arguments)
    if not 1 <= options.timeout <= MOST_SECONDS:
        parser.error(f"--timeout must be from 1 to {MOST_SECONDS}.")
    logging.disable()  # The report tells of every failure.
    with tempfile.TemporaryDirectory() as scratch:
        loaded = loading.load(Path(scratch))
        results, is_stuck = [("settings", finding) for finding in loaded.findings], False
        if loaded.usable:
            from chatapp.doctor.examination import Examination

            examination = Examination(loaded, options.timeout)
            results += examination.results()
            is_stuck = examination.is_stuck
    sys.stdout.write(findings.report(results))
    sys.stdout.flush()
    grave = ("FAIL", "warn") if options.strict else ("FAIL",)
    status = int(any(finding.level in grave for _, finding in results))
    if is_stuck:  # Python would wait for the threads that such a check has started.
        os._exit(status)
    return status
