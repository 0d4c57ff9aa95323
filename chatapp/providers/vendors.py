"""The vendors that the console offers: where each is, which API it speaks and how it takes its key."""

from dataclasses import dataclass
from typing import Literal

Api = Literal["completions", "responses", "anthropic", "gemini"]


@dataclass(frozen=True)
class Vendor:
    key: str
    label: str
    address: str
    advice: str
    """What someone who sets it up has to know."""
    api: Api = "completions"
    key_header: str = "Authorization"
    domains: tuple[str, ...] = ()
    """By these it is recognised in an address that came with no vendor."""
    local: bool = False
    """Whether people run it themselves, usually with no key."""
    lists_models: bool = True


PLACEHOLDER = "YOUR-RESOURCE"
_AZURE = f"https://{PLACEHOLDER}.openai.azure.com/openai/v1"
_AZURE_ADVICE = (
    "Put your resource's name in the address. Its key is under “Keys and Endpoint” in the Azure portal. "
    "As the model, give the name of your deployment."
)

OTHER = Vendor("", "Other OpenAI-compatible", "", "Any server that speaks OpenAI's Chat Completions.")
_ALL = (
    Vendor(
        "anthropic",
        "Anthropic",
        "https://api.anthropic.com/v1",
        "Create a key at platform.claude.com.",
        api="anthropic",
    ),
    Vendor(
        "gemini",
        "Google Gemini",
        "https://generativelanguage.googleapis.com/v1beta",
        "Create a key at aistudio.google.com.",
        api="gemini",
        key_header="x-goog-api-key",
    ),
    Vendor(
        "openai_responses",
        "OpenAI (Responses)",
        "https://api.openai.com/v1",
        "Create a key at platform.openai.com. This is the API to choose for OpenAI's current models.",
        api="responses",
    ),
    Vendor(
        "openai",
        "OpenAI (Chat Completions)",
        "https://api.openai.com/v1",
        "Create a key at platform.openai.com. This older API shows no thinking, and recent models cannot "
        "think in it while they have tools.",
        domains=("openai.com",),
    ),
    Vendor(
        "azure_responses",
        "Azure OpenAI (Responses)",
        _AZURE,
        f"{_AZURE_ADVICE} For it to think, that name must begin with its model's.",
        api="responses",
        key_header="api-key",
        lists_models=False,  # Its list holds what could be deployed, not what is.
    ),
    Vendor(
        "azure",
        "Azure OpenAI (Chat Completions)",
        _AZURE,
        _AZURE_ADVICE,
        key_header="api-key",
        domains=("openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"),
        lists_models=False,
    ),
    Vendor(
        "openrouter",
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "Create a key at openrouter.ai.",
        domains=("openrouter.ai",),
    ),
    Vendor(
        "groq",
        "Groq",
        "https://api.groq.com/openai/v1",
        "Create a key at console.groq.com.",
        domains=("groq.com",),
    ),
    Vendor(
        "mistral",
        "Mistral",
        "https://api.mistral.ai/v1",
        "Create a key at console.mistral.ai.",
        domains=("mistral.ai",),
    ),
    Vendor(
        "deepseek",
        "DeepSeek",
        "https://api.deepseek.com/v1",
        "Create a key at platform.deepseek.com.",
        domains=("deepseek.com",),
    ),
    Vendor("xai", "xAI", "https://api.x.ai/v1", "Create a key at console.x.ai.", domains=("x.ai",)),
    Vendor(
        "ollama",
        "Ollama",
        "http://localhost:11434/v1",
        "It needs no key. Give each model the context size that Ollama runs it with (OLLAMA_CONTEXT_LENGTH): "
        "Ollama cuts a longer conversation without a word.",
        local=True,
    ),
    Vendor(
        "vllm",
        "vLLM",
        "http://localhost:8001/v1",
        "Its usual port, 8000, is also chatapp's, so on one machine start it with --port 8001. For tools it "
        "needs --enable-auto-tool-choice and a --tool-call-parser.",
        local=True,
    ),
    Vendor(
        "llamacpp",
        "llama.cpp",
        "http://localhost:8080/v1",
        "Start llama-server, with --jinja for tools. It needs a key only if you gave it one.",
        local=True,
    ),
    Vendor(
        "lmstudio",
        "LM Studio",
        "http://localhost:1234/v1",
        "Start the server in its Developer tab. It needs a key only if you turned that on.",
        local=True,
    ),
    OTHER,
)
VENDORS = {vendor.key: vendor for vendor in _ALL}


def choices() -> list[tuple[str, str]]:
    return [(vendor.key, vendor.label) for vendor in _ALL]


def named(key: str) -> Vendor:
    return VENDORS.get(key, OTHER)


def is_under(host: str, *domains: str) -> bool:
    return any(f".{host}".endswith(f".{domain}") for domain in domains)


def at(host: str) -> Vendor:
    return next((vendor for vendor in _ALL if is_under(host, *vendor.domains)), OTHER)
