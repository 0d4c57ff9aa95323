"""The other end of `Resident`. Each request and each reply is a line of JSON."""

import json
import os
import select
import signal
import sys
import threading
import traceback
from pkgutil import resolve_name
from typing import TextIO

from chatapp.core.errors import Invalid, TooLarge
from chatapp.core.isolation.child import confine
from chatapp.core.text import clean


def main(memory_bytes: str) -> None:
    replies = confine(int(memory_bytes))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for request in sys.stdin.buffer:
        function, seconds, options = json.loads(request)
        # Processor time, which stands still while the parent is not reading. Unhandled, the signal ends
        # even native code that keeps the other thread from running.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            for item in resolve_name(function)(**options):
                _send(replies, "item", item)
        except (Invalid, TooLarge) as error:
            _send(replies, error.code, clean(error.message))
        else:
            _send(replies, "done", None)


def _send(replies: TextIO, kind: str, value: object) -> None:
    replies.write(json.dumps([kind, value]) + "\n")
    replies.flush()


def _end_with_parent() -> None:
    watch = select.poll()
    watch.register(sys.stdin, select.POLLHUP)
    watch.poll()
    os._exit(0)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception:
        traceback.print_exc()
        os._exit(1)  # The parent waits for this, so no library's clean-up may delay it.
