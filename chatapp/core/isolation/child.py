"""The other end of `isolation.call`. It reads a line of options and then the data."""

import json
import math
import os
import resource
import signal
import sys
from pkgutil import resolve_name
from typing import TextIO

from chatapp.core.errors import Invalid

_GRACE_SECONDS = 2


def confine(memory_bytes: int) -> TextIO:
    """Limits this process. Returns its way to the parent, which nothing that a library prints can reach."""
    os.nice(5)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":  # Elsewhere this limit does not count mapped memory.
        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        if ceiling == resource.RLIM_INFINITY or ceiling > memory_bytes:
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    reply = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    return reply


def main(function: str, seconds: str, memory_bytes: str) -> None:
    # The server may be killed before it can kill us. An unhandled alarm ends native code too.
    signal.alarm(math.ceil(float(seconds)) + _GRACE_SECONDS)
    reply = confine(int(memory_bytes))
    options = json.loads(sys.stdin.buffer.readline())
    try:
        outcome = True, resolve_name(function)(sys.stdin.buffer.read(), **options)
    except Invalid as error:
        outcome = False, error.message
    with reply:
        json.dump(outcome, reply)


if __name__ == "__main__":
    main(*sys.argv[1:])
