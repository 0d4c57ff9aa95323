"""The models that an endpoint says it has."""

import re
from dataclasses import dataclass
from typing import Any

from chatapp.core import limits
from chatapp.core.text import clean
from chatapp.engine.model import ModelError
from chatapp.providers.openai import Endpoint, errors
from chatapp.providers.openai.exchange import Exchange
from chatapp.providers.openai.sse import parse

MODELS = 1_000
LIST_BYTES = 16 * 2**20
_PAGE_SIZE = {"anthropic": {"limit": MODELS}, "gemini": {"pageSize": MODELS}}
_CONTEXT_KEYS = (
    *("max_input_tokens", "inputTokenLimit", "context_length", "context_window", "max_context_length"),
    *("max_model_len", "n_ctx"),
)
_NOT_FOR_CHAT = re.compile(r"embed|whisper|\btts\b|dall-e|moderation|transcribe|rerank|realtime|gpt-image")
_OPENAI_SEES = re.compile(r"gpt-(4o|4\.1|[5-9])|o[134](?!-mini)|o4-mini")


@dataclass(frozen=True)
class Listed:
    name: str
    context_tokens: int | None = None
    sees: bool = False
    calls_tools: bool = True


async def fetch(endpoint: Endpoint, timeout: float) -> list[Listed]:
    """Those that can chat, by name. Raises `ModelError`."""
    url = endpoint.url("models").update_query(_PAGE_SIZE.get(endpoint.api, {}))
    body = bytearray()
    async with Exchange(endpoint, url, None, timeout, {"Accept": "application/json"}) as exchange:
        try:
            while block := await exchange.read():
                if len(body) + len(block) > LIST_BYTES:
                    raise ModelError(f"Its list of models is over {LIST_BYTES // 2**20} MiB.")
                body += block
        except ConnectionError:
            raise errors.disconnected(answering=False) from None
    match parse(bytes(body)):
        case {"data": list(entries)} | {"models": list(entries)}:
            found = (_listed(entry, endpoint) for entry in entries if isinstance(entry, dict))
            by_name = {model.name: model for model in found if model}
            return [by_name[name] for name in sorted(by_name)[:MODELS]]
        case {"data": None}:  # Ollama, before a model is pulled.
            return []
    raise ModelError("Its answer is not a list of models. Check the address: most end in /v1.")


def _listed(entry: dict[str, Any], endpoint: Endpoint) -> Listed | None:
    name = entry.get("id") or entry.get("name")
    if not isinstance(name, str) or not 0 < len(name.strip()) <= limits.NAME_CHARS or not _chats(name, entry):
        return None
    name = clean(name.strip().removeprefix("models/") if endpoint.api == "gemini" else name.strip())
    facts = {**entry["meta"], **entry} if isinstance(entry.get("meta"), dict) else entry
    sizes = [size for size in map(facts.get, _CONTEXT_KEYS) if isinstance(size, int)]
    context = next((size for size in sizes if 256 <= size <= limits.CONTEXT_TOKENS), None)
    return Listed(name, context, _sees(name, entry, endpoint), _calls_tools(entry))


def _chats(name: str, entry: dict[str, Any]) -> bool:
    match entry:
        case {"supportedGenerationMethods": list(methods)} if "generateContent" not in methods:
            return False
        case {"capabilities": {"completion_chat": False}}:
            return False
    return not _NOT_FOR_CHAT.search(name.lower())


def _sees(name: str, entry: dict[str, Any], endpoint: Endpoint) -> bool:
    match entry:
        case {"architecture": {"input_modalities": list(kinds)}} | {"input_modalities": list(kinds)}:
            return "image" in kinds
        case {"capabilities": {"vision": bool(sees)}}:
            return sees
    return sees_by_name(name, endpoint.api)


def sees_by_name(name: str, api: str) -> bool:
    """For the vendors whose lists do not say."""
    return api in ("anthropic", "gemini") or bool(_OPENAI_SEES.match(name))


def _calls_tools(entry: dict[str, Any]) -> bool:
    match entry:
        case {"supported_parameters": list(parameters)}:
            return "tools" in parameters
        case {"capabilities": {"function_calling": bool(calls)}}:
            return calls
    return True
