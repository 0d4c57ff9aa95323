"""OpenAI's Responses API."""

from typing import Any

from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from chatapp.providers.native.sdk import Plan, Sdk
from chatapp.providers.native.transport import ADDRESS, KEY, Transport

_LEAST_TOKENS = 16


class Client(Sdk):
    def connect(self, name: str, transport: Transport) -> Model[Any]:
        client = AsyncOpenAI(
            api_key=KEY, base_url=f"{ADDRESS}/v1", http_client=transport.client(), max_retries=0
        )
        _ = client.responses
        return OpenAIResponsesModel(name, provider=OpenAIProvider(openai_client=client))

    def adjust(self, plan: Plan) -> None:
        settings = plan.settings
        settings["openai_store"] = False  # The history is ours, and reasoning comes back encrypted.
        for key in ("stop_sequences", "seed", "presence_penalty", "frequency_penalty"):
            settings.pop(key, None)
        if "max_tokens" in settings:
            settings["max_tokens"] = max(settings["max_tokens"], _LEAST_TOKENS)
