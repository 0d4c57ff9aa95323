"""Runs a stdio server, as a script: keeper.py PARENT_PID MESSAGE_BYTES COMMAND...

It adds what the SDK lacks. The server and all that it started end when chatapp does, even by `kill -9`, and
neither a message nor the log can grow without bound. It leads the process group, and its last act is to
write the cause and the end of the log to standard error.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from typing import IO, NoReturn

LOG_BYTES = 2_000
WATCH_SECONDS = 0.25


def main(parent: int, message_bytes: int, command: list[str]) -> NoReturn:
    # The SDK signals the whole group. The server gets its time to clean up, and we end when it has.
    signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except OSError as error:
        _end(f"Its command cannot be started: {error.strerror}.")
    log = bytearray()
    readers = [
        threading.Thread(target=_relay, args=(server.stdout, message_bytes), daemon=True),
        threading.Thread(target=_keep_last_lines, args=(server.stderr, log), daemon=True),
    ]
    for thread in (*readers, threading.Thread(target=_watch, args=(parent,), daemon=True)):
        thread.start()
    code = server.wait()
    for reader in readers:
        reader.join(WATCH_SECONDS)  # No longer: something that it started may hold the pipe open.
    _end(f"Its process ended with {f'status {code}' if code >= 0 else f'signal {-code}'}.", bytes(log))


def _relay(messages: IO[bytes], limit: int) -> None:
    while line := messages.readline(limit + 1):
        if len(line) > limit:
            _end(f"Its answer is over {limit:,} bytes.")
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()


def _keep_last_lines(source: IO[bytes], log: bytearray) -> None:
    """Whole lines only: a secret that is cut in two would not be recognised and hidden."""
    whole = True
    while line := source.readline(LOG_BYTES):
        if whole and len(line) < LOG_BYTES:
            log += line
        whole = line.endswith(b"\n")
        while len(log) > LOG_BYTES:
            del log[: log.index(b"\n") + 1]


def _watch(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(WATCH_SECONDS)
    _end("chatapp has ended.")


def _end(cause: str, log: bytes = b"") -> NoReturn:
    try:
        os.write(sys.stderr.fileno(), cause.encode() + b"\n" + log)
    finally:
        if os.getpgrp() == os.getpid():
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
