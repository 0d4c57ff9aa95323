"""Where vendors disagree about a request. Each difference here is a refused request if ignored."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Dialect:
    stream_options: bool = True
    max_tokens_key: str = "max_tokens"
    thinking: Literal["never", "if_any", "always"] = "if_any"
    """When `reasoning_content` is sent back with tool calls."""
    signed_calls: bool = False
    """Whether an earlier call must carry Gemini's thought signature."""
    user_after_tool: bool = True
    """Whether a user's message may directly follow a tool's result."""


_OPENAI = Dialect(max_tokens_key="max_completion_tokens", thinking="never")
_BY_DOMAIN = {
    "openai.com": _OPENAI,
    "openai.azure.com": _OPENAI,
    "mistral.ai": Dialect(stream_options=False, thinking="never", user_after_tool=False),
    "groq.com": Dialect(thinking="never"),
    "cerebras.ai": Dialect(thinking="never"),
    "deepseek.com": Dialect(thinking="always"),
    "googleapis.com": Dialect(thinking="never", signed_calls=True),
}


def dialect_of(host: str) -> Dialect:
    for domain, dialect in _BY_DOMAIN.items():
        if f".{host}".endswith(f".{domain}"):
            return dialect
    return Dialect()
