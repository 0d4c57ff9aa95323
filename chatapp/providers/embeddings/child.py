"""The process that runs an ONNX model. For each line of texts it writes one: their vectors, or a reason."""

import os
import queue
import sys
import threading
from pathlib import Path

import orjson

from chatapp.core.text import shorten
from chatapp.providers.builtin.child.files import obtain
from chatapp.providers.builtin.sources import Source
from chatapp.providers.builtin.status import CannotRun
from chatapp.providers.embeddings.sources import TOKENIZER, WEIGHTS, weights_in


def main(folder: Path, repo: str) -> None:
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_read_until_the_server_ends, args=[requests], daemon=True).start()
    # Whatever a library prints joins the log, and cannot be taken for a reply.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def reply(content: str | list[list[float]]) -> None:
        replies.write(orjson.dumps(content) + b"\n")
        replies.flush()

    request = requests.get()
    try:
        weights = weights_in(folder) or _fetch_weights(folder, repo)
        tokenizer = _fetch(folder, repo, TOKENIZER)
        from chatapp.providers.embeddings.encoder import Encoder  # A failure to import is a reason too.

        encoder = Encoder(weights, tokenizer)
        while True:
            reply([encoder.encode(text) for text in orjson.loads(request)])
            request = requests.get()
    except CannotRun as error:
        reply(str(error))
    except Exception as error:  # Neither library has an exception class of its own to catch.
        reply(f"Its files are damaged, or are not a text embedding model's: {shorten(str(error), 300)}")


def _read_until_the_server_ends(requests: queue.SimpleQueue[bytes]) -> None:
    # Not `sys.stdin`, whose lock would make the interpreter abort when the main thread exits.
    for line in os.fdopen(os.dup(0), "rb"):
        requests.put(line)
    os._exit(0)


def _fetch_weights(folder: Path, repo: str) -> Path:
    for name in WEIGHTS[:-1]:
        try:
            return _fetch(folder, repo, name)
        except CannotRun as error:
            response = getattr(error.__cause__, "response", None)
            if getattr(response, "status_code", None) != 404:
                raise
    return _fetch(folder, repo, WEIGHTS[-1])


def _fetch(folder: Path, repo: str, name: str) -> Path:
    obtain(Source(name, str(folder / name), repo=repo, file=name), lambda _: None)
    return folder / name


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
