"""Google's Gemini API."""

import ssl
from typing import Any

from google import genai
from google.genai.types import HttpOptions, HttpRetryOptions
from pydantic_ai.models import Model
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider

from chatapp.providers.native.sdk import Plan, Sdk
from chatapp.providers.native.transport import ADDRESS, KEY, Transport

_MOST_STOPS = 5
# The SDK opens no connection, but would read all the system's certificates for each request.
_NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Client(Sdk):
    def connect(self, name: str, transport: Transport) -> Model[Any]:
        options = HttpOptions(
            base_url=ADDRESS,
            api_version="v1beta",
            httpx_async_client=transport.client(),
            retry_options=HttpRetryOptions(attempts=1),
            client_args={"verify": _NO_TLS, "trust_env": False},
            async_client_args={"verify": _NO_TLS, "ssl": _NO_TLS},
        )
        client = genai.Client(vertexai=False, api_key=KEY, http_options=options)
        return GoogleModel(name.removeprefix("models/"), provider=GoogleProvider(client=client))

    def adjust(self, plan: Plan) -> None:
        settings = plan.settings
        if "stop_sequences" in settings:
            settings["stop_sequences"] = settings["stop_sequences"][:_MOST_STOPS]
        if "seed" in settings:
            settings["seed"] %= 2**31
