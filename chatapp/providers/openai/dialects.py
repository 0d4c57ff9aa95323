"""Where vendors disagree about a request. Each difference here is a refused request if ignored."""

from dataclasses import dataclass
from typing import Literal

from chatapp.providers import vendors
from chatapp.providers.openai.endpoint import Endpoint


@dataclass(frozen=True)
class Dialect:
    stream_options: bool = True
    max_tokens_key: str = "max_tokens"
    seed_key: str = "seed"
    hottest: float | None = None
    """The highest temperature, where that is below OpenAI's 2."""
    reasoners_sample: bool = True
    """Whether OpenAI's reasoning models take a temperature and the like here."""
    json_schema: bool = True
    """If not, it can only be asked for some JSON object."""
    effort: Literal["plain", "nested", "switched", "on_or_off", "template"] = "plain"
    """How it is told how hard to think."""
    thinking: Literal["never", "if_any", "always", "details"] = "if_any"
    """When earlier thinking is sent back: with tool calls, with every answer, or as `reasoning_details`."""
    thinking_key: str = "reasoning_content"
    signed_calls: bool = False
    """Whether an earlier call must carry Gemini's thought signature."""
    user_after_tool: bool = True
    """Whether a user's message may directly follow a tool's result."""
    alternate: bool = False
    """Whether the roles must take turns, as the chat templates of Gemma and Mistral demand."""
    caches_for: tuple[str, ...] = ()
    """The models, by the start of their names, that cache a prompt only if asked to."""


_OPENAI = Dialect(max_tokens_key="max_completion_tokens", reasoners_sample=False, thinking="never")
_BY_VENDOR = {
    "openai": _OPENAI,
    "azure": _OPENAI,
    "openrouter": Dialect(effort="nested", thinking="details", caches_for=("anthropic/", "~anthropic/")),
    "groq": Dialect(max_tokens_key="max_completion_tokens", thinking="never"),
    "mistral": Dialect(
        stream_options=False,
        seed_key="random_seed",
        hottest=1.5,
        effort="on_or_off",
        thinking="never",
        user_after_tool=False,
    ),
    "deepseek": Dialect(json_schema=False, effort="switched", thinking="always"),
    "xai": Dialect(max_tokens_key="max_completion_tokens"),
    "ollama": Dialect(thinking_key="reasoning"),
    "vllm": Dialect(effort="template", alternate=True),
    "llamacpp": Dialect(effort="template", alternate=True),
    "lmstudio": Dialect(alternate=True),
}
_BY_DOMAIN = {
    "cerebras.ai": Dialect(thinking="never"),
    "googleapis.com": Dialect(thinking="never", signed_calls=True),
}


def dialect_for(endpoint: Endpoint) -> Dialect:
    return _BY_VENDOR.get(endpoint.vendor) or dialect_of(endpoint.completions_url().raw_host or "")


def dialect_of(host: str) -> Dialect:
    for domain, dialect in _BY_DOMAIN.items():
        if vendors.is_under(host, domain):
            return dialect
    return _BY_VENDOR.get(vendors.at(host).key, Dialect())
