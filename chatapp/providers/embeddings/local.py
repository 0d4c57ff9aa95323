"""A model on this machine, in a child process that starts on demand and ends when it is idle."""

import asyncio
import queue
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress

import orjson

from chatapp.providers.builtin.process import child_environment
from chatapp.providers.embeddings.embedder import CannotEmbed, Embedding, normalised
from chatapp.providers.embeddings.sources import Source

IDLE_SECONDS = 300.0
REPLY_SECONDS = 900.0
"""The first reply includes the download, which the next child would resume."""


class LocalEmbedder:
    """A thread owns the child, so a caller who stops waiting does not stop a download."""

    def __init__(self, source: Source) -> None:
        self.identity = source.identity
        self._source = source
        self._requests: queue.SimpleQueue[tuple[Sequence[str], Future[list[Embedding]]]] = queue.SimpleQueue()
        self._child: subprocess.Popen[bytes] | None = None
        # A daemon, or the server's exit would wait for a download.
        threading.Thread(target=self._serve, name="embeddings", daemon=True).start()

    async def embed(self, texts: Sequence[str]) -> list[Embedding]:
        reply: Future[list[Embedding]] = Future()
        self._requests.put((texts, reply))
        return await asyncio.wrap_future(reply)

    def _serve(self) -> None:
        while True:
            try:
                texts, reply = self._requests.get(timeout=IDLE_SECONDS if self._child else None)
            except queue.Empty:
                self._end_child()
                continue
            if reply.set_running_or_notify_cancel():
                try:
                    reply.set_result(self._ask(texts))
                except Exception as error:  # Whoever waits must hear of it.
                    self._end_child()
                    reply.set_exception(error)

    def _ask(self, texts: Sequence[str]) -> list[Embedding]:
        if self._child and self._child.poll() is not None:
            self._end_child()
        child = self._child = self._child or self._start_child()
        assert child.stdin and child.stdout  # noqa: PT018
        watchdog = threading.Timer(REPLY_SECONDS, child.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            child.stdin.write(orjson.dumps(texts) + b"\n")
            child.stdin.flush()
            reply = orjson.loads(child.stdout.readline())
        except (OSError, orjson.JSONDecodeError):
            raise CannotEmbed("Its process crashed, or ran out of memory or time.", may_pass=True) from None
        finally:
            watchdog.cancel()
        if isinstance(reply, str):
            raise CannotEmbed(reply)
        return normalised(reply, len(texts))

    def _start_child(self) -> subprocess.Popen[bytes]:
        arguments = [str(self._source.folder), self._source.repo]
        try:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", "chatapp.providers.embeddings.child", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=child_environment(),
                start_new_session=True,  # Ctrl-C is for the server, whose end is the child's too.
            )
        except OSError as error:
            raise CannotEmbed(f"No process could be started: {error.strerror}.", may_pass=True) from None

    def _end_child(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(OSError), child:
                child.kill()
