"""A model behind an OpenAI-compatible `/embeddings`."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import aiohttp
import orjson
from aiohttp.http_exceptions import HttpProcessingError
from pydantic import BaseModel, ValidationError
from yarl import URL

from chatapp.core.download import read_body
from chatapp.core.errors import TooLarge
from chatapp.core.http import route
from chatapp.engine.model import ModelError
from chatapp.providers.embeddings.embedder import CannotEmbed, Embedding, normalised
from chatapp.providers.openai import Endpoint, errors

BYTES_PER_TEXT = 2**19
# How servers refuse too many texts, or too long a one. llama.cpp's says 500.
_MAYBE_TOO_LONG = (400, 413, 422, 500)


class _Item(BaseModel):
    embedding: list[float]
    index: int = 0


class _Reply(BaseModel):
    data: list[_Item]


@dataclass(frozen=True)
class RemoteEmbedder:
    endpoint: Endpoint
    name: str

    @property
    def identity(self) -> str:
        return f"{self.endpoint.base_url.rstrip('/')} {self.name}"

    async def embed(self, texts: Sequence[str]) -> list[Embedding]:
        try:
            async with asyncio.timeout(self.endpoint.silence_seconds):
                body = await self._post(texts)
        except ModelError as error:
            raise CannotEmbed(str(error)) from None
        except TooLarge as error:
            raise CannotEmbed(error.message) from None
        except TimeoutError:
            raise CannotEmbed("Its server did not answer within the time limit.") from None
        except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
            failure = errors.unreachable(self.endpoint, error)
            raise CannotEmbed(str(failure), may_pass=failure.retryable) from None
        try:
            items = sorted(_Reply.model_validate_json(body).data, key=lambda item: item.index)
        except ValidationError:
            raise CannotEmbed("Its server's answer is not a list of embeddings. Check the address.") from None
        return normalised([item.embedding for item in items], len(texts))

    async def _post(self, texts: Sequence[str]) -> bytes:
        session, proxy = await route(self._url(), allow_private=self.endpoint.allow_private)
        async with session.post(
            self._url(),
            data=orjson.dumps({"model": self.name, "input": texts}),
            headers=self.endpoint.headers() | {"Accept": "application/json"},
            proxy=proxy,
            allow_redirects=False,
        ) as response:
            body = await read_body(response, BYTES_PER_TEXT * len(texts))
        if response.status == 200:
            return body
        refusal = errors.refused(
            self.endpoint, response.status, response.headers, body[: errors.REPORT_BYTES]
        )
        raise CannotEmbed(
            "Its server finds the text too long." if refusal.code == "context_too_long" else str(refusal),
            may_pass=refusal.retryable,
            maybe_too_long=response.status in _MAYBE_TOO_LONG,
        )

    def _url(self) -> URL:
        url = self.endpoint.completions_url()
        base = url.raw_path.removesuffix("/chat/completions").removesuffix("/embeddings")
        return url.with_path(f"{base}/embeddings", encoded=True, keep_query=True)
