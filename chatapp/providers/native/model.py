"""The adapter's light half. The SDKs take seconds to import, so a thread does that on first use."""

import asyncio
import importlib
import logging
from collections.abc import AsyncGenerator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from chatapp.engine.model import ModelError, Output, Request
from chatapp.providers.openai import Endpoint

if TYPE_CHECKING:
    from chatapp.providers.native.sdk import Sdk

logger = logging.getLogger(__name__)

# Only one: threads that import packages which import each other may be handed one that is half made.
_loader = ThreadPoolExecutor(1, "sdk")


@dataclass(frozen=True)
class NativeModel:
    endpoint: Endpoint
    name: str
    context_tokens: int = 128_000
    sees: bool = True
    """If not, it is told in words of each image that is left out."""
    thinking: str = ""
    """How hard it is to think, as a `reasoning_effort`. If empty, that is left to the model."""

    async def stream(self, request: Request) -> AsyncGenerator[Output, None]:
        sdk = await asyncio.get_running_loop().run_in_executor(_loader, self._load, request.timeout)
        async with aclosing(sdk.stream(request)) as outputs:
            async for output in outputs:
                yield output

    def _load(self, timeout: float | None) -> "Sdk":
        try:
            module = importlib.import_module(f"{__package__}.{self.endpoint.api}")
            sdk: Sdk = module.Client(self, timeout)
        except Exception:
            logger.exception("The library for the %s API could not be loaded", self.endpoint.api)
            raise ModelError("The vendor's library could not be loaded. The server's log says why.") from None
        return sdk
