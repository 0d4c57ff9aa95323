"""How a benchmark ends when it cannot give a figure."""

import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from launcher.process import LaunchError


class Failure(Exception):
    """A process did not start, a page was not served, or an answer did not arrive whole."""


def exit_with(main: Callable[[], int]) -> NoReturn:
    # So that a plain `kill` also stops the servers and removes their folders.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except (Failure, LaunchError) as failure:
        sys.exit(f"Failed: {failure}")
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
