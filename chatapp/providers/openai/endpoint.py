"""Where a model is served, and how to be let in."""

from dataclasses import dataclass, field

from yarl import URL

from chatapp.core.errors import Invalid
from chatapp.core.http import parse_url
from chatapp.engine.model import ModelError


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    api_key: str = field(default="", repr=False)
    allow_private: bool = False
    silence_seconds: float = 120
    """How long the server may send nothing at all."""
    keep_alive: bool = True
    """If false, each request opens a new connection."""

    def completions_url(self) -> URL:
        try:
            url = parse_url(self.base_url)
        except Invalid as error:
            raise ModelError(f"The model's address is not usable. {error.message}") from None
        base = url.raw_path.rstrip("/").removesuffix("/chat/completions")
        return url.with_path(f"{base}/chat/completions", encoded=True, keep_query=True)

    def headers(self) -> dict[str, str]:
        headers = {
            "Content-Type": "application/json",
            "Accept": "text/event-stream, application/json",
            "Accept-Encoding": "identity",  # A proxy that compresses holds tokens back.
        }
        if key := self.api_key.strip():
            if not (key.isascii() and key.isprintable()):
                raise ModelError(
                    "The model's API key holds a line break or another character that no key has."
                )
            headers["Authorization"] = f"Bearer {key}"
        return headers
