"""Getting a batch of texts through an embedding model that may be busy, or may refuse what is long."""

import asyncio
from collections.abc import Callable, Sequence

from chatapp.providers.embeddings import CannotEmbed, Embedder, Embedding
from chatapp.providers.embeddings.embedder import normalised

TEXT_CHARS = 4_000
SHORTEST_CHARS = 200
RETRY_DELAYS: Sequence[float] = (1, 4)
STOP_SECONDS = 0.2


class Stopped(Exception):
    pass


def embed(
    runner: asyncio.Runner, embedder: Embedder, texts: Sequence[str], should_stop: Callable[[], bool]
) -> list[Embedding]:
    """Raises `CannotEmbed`, or `Stopped` soon after `should_stop` says so, which may use the database."""
    work = runner.get_loop().create_task(_patiently(embedder, [text[:TEXT_CHARS] for text in texts]))
    try:
        while not runner.run(asyncio.wait([work], timeout=STOP_SECONDS))[0]:
            if should_stop():
                raise Stopped
        return work.result()
    finally:
        work.cancel()


async def _patiently(embedder: Embedder, texts: list[str]) -> list[Embedding]:
    for delay in RETRY_DELAYS:
        try:
            return await _in_parts(embedder, texts)
        except CannotEmbed as error:
            if not error.may_pass:
                raise
        await asyncio.sleep(delay)
    return await _in_parts(embedder, texts)


async def _in_parts(embedder: Embedder, texts: list[str]) -> list[Embedding]:
    """Halve the batch, and at last the text: one long chunk must not hold up all that follow it."""
    try:
        return await embedder.embed(texts)
    except CannotEmbed as error:
        if not error.maybe_too_long or (len(texts) == 1 and len(texts[0]) <= SHORTEST_CHARS):
            raise
    if half := len(texts) // 2:
        halves = await _in_parts(embedder, texts[:half]) + await _in_parts(embedder, texts[half:])
        return normalised(halves, len(texts))
    return await _in_parts(embedder, [texts[0][: len(texts[0]) // 2]])
