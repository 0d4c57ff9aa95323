"""`chatapp`, under a cap on memory and with a clock that a trial can move on. Its children inherit the cap.

    python -m tests.limits.capped CLOCK_FILE COMMAND...

Only the clocks that measure waits are moved. Dates stay true, so a trial changes a stored one instead.
"""

import mmap
import resource
import struct
import sys
import threading
import time
from pathlib import Path

MEMORY_BYTES = 2**30
OFFSET = struct.Struct("d")


def main():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    threading.stack_size(2**20)  # The cap counts all of a thread's stack, used or not.
    with Path(sys.argv.pop(1)).open("r+b") as file:
        skipped = mmap.mmap(file.fileno(), OFFSET.size)
    monotonic = time.monotonic
    time.monotonic = lambda: monotonic() + OFFSET.unpack(skipped)[0]

    from twisted.python import runtime

    runtime.seconds = lambda: time.time() + OFFSET.unpack(skipped)[0]

    from chatapp.management import cli

    cli.main()


if __name__ == "__main__":
    main()
