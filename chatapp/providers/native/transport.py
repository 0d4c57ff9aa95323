"""An SDK's requests travel as the other adapter's do: guarded, proxied, and within the time limits.

An SDK is given neither the address nor the key, and of its headers only the vendor's switches pass. So the
keys that it finds in the server's environment never reach an address that staff chose.
"""

import math
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack
from time import monotonic
from typing import Any

import httpx2
import orjson

from chatapp.core import jsontext
from chatapp.engine.model import ModelError
from chatapp.providers.openai import Endpoint, errors
from chatapp.providers.openai.exchange import Exchange

ADDRESS = "https://vendor.invalid"
KEY = "unused"
RESPONSE_BYTES = 64 * 2**20
_SWITCHES = ("anthropic-beta", "anthropic-version")
_NOT_FOR_PARAMS = ("model", "messages", "input", "contents", "tools", "stream")


class Transport(httpx2.AsyncBaseTransport):
    def __init__(self, endpoint: Endpoint, timeout: float | None) -> None:
        self.extra: Mapping[str, Any] = {}
        """What to lay over the SDK's JSON."""
        self.failure: ModelError | ConnectionError | None = None
        """What went wrong with the last request. The SDK's own account of it is vaguer."""
        self._endpoint = endpoint
        self._deadline = monotonic() + (math.inf if timeout is None else timeout)
        self._exchanges = AsyncExitStack()

    def client(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(transport=self, trust_env=False, timeout=None)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        self.failure = None
        path = request.url.raw_path.decode().partition("?")[0].split("/", 2)[2]  # Less the API's version.
        headers = {name: request.headers[name] for name in _SWITCHES if name in request.headers}
        body = await request.aread()
        if extra := {key: value for key, value in self.extra.items() if key not in _NOT_FOR_PARAMS}:
            body = jsontext.dump(_overlaid(orjson.loads(body), extra)).encode()
        try:
            url = self._endpoint.url(path).update_query(dict(request.url.params))
            exchange = Exchange(self._endpoint, url, body, self._deadline - monotonic(), headers)
            await self._exchanges.enter_async_context(exchange)
        except errors.Refused as refusal:
            self.failure = refusal
            # pydantic-ai corrects some refused requests itself, such as one with Claude's stale thinking.
            return httpx2.Response(400, content=refusal.body, headers={"Content-Type": "application/json"})
        except ModelError as error:
            self.failure = error
            raise
        return httpx2.Response(
            200, content=self._body(exchange), headers={"Content-Type": "text/event-stream"}
        )

    async def hang_up(self) -> None:
        await self._exchanges.aclose()

    async def _body(self, exchange: Exchange) -> AsyncIterator[bytes]:
        size = 0
        try:
            while block := await exchange.read():
                if not size and block.lstrip().startswith(b"<"):
                    raise ModelError("The model's address answered with a web page. Check it.")
                if (size := size + len(block)) > RESPONSE_BYTES:
                    raise ModelError(f"The model's server sent more than {RESPONSE_BYTES // 2**20} MiB.")
                yield block
        except (ModelError, ConnectionError) as error:
            self.failure = error  # The SDK sees an end, and so hands over all that came before it.


def _overlaid(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """Objects are merged, since these APIs nest their parameters. A null takes a key out."""
    merged = dict(body)
    for key, value in extra.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict) and isinstance(old := merged.get(key), dict) and "type" not in value:
            merged[key] = _overlaid(old, value)
        else:
            merged[key] = value
    return merged
