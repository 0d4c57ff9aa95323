"""Where a model is served, and how to be let in."""

import re
from dataclasses import dataclass, field

from yarl import URL

from chatapp.core.errors import Invalid
from chatapp.core.http import parse_url
from chatapp.engine.model import ModelError
from chatapp.providers import vendors
from chatapp.providers.memos import Memos

_VERSIONS = {"anthropic": "/v1", "gemini": "/v1beta"}
_VERSIONED = re.compile(r"/v\d\w*$")


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    api_key: str = field(default="", repr=False)
    allow_private: bool = False
    silence_seconds: float = 120
    """How long the server may send nothing at all."""
    keep_alive: bool = True
    """If false, each request opens a new connection."""
    vendor: str = ""
    """A key of `VENDORS`. With none it speaks Chat Completions, in the dialect that its host suggests."""

    @property
    def api(self) -> vendors.Api:
        return vendors.named(self.vendor).api

    def memos(self, model: str) -> Memos:
        """A signature may hold for only one model, and encrypted reasoning for only one account."""
        return Memos.of(self.api, self.base_url, self.api_key, model)

    def completions_url(self) -> URL:
        return self.url("chat/completions")

    def url(self, path: str) -> URL:
        try:
            url = parse_url(self.base_url)
        except Invalid as error:
            raise ModelError(f"The model's address is not usable. {error.message}") from None
        base = url.raw_path.rstrip("/").removesuffix("/chat/completions")
        if not _VERSIONED.search(base):  # These two vendors give their addresses without.
            base += _VERSIONS.get(self.api, "")
        return url.with_path(f"{base}/{path}", encoded=True, keep_query=True)

    def headers(self) -> dict[str, str]:
        headers = {
            "Content-Type": "application/json",
            "Accept": "text/event-stream, application/json",
            "Accept-Encoding": "identity",  # A proxy that compresses holds tokens back.
        }
        if self.api == "anthropic":
            headers["anthropic-version"] = "2026-10-21"
        if key := self.api_key.strip():
            if not (key.isascii() and key.isprintable()):
                raise ModelError(
                    "The model's API key holds a line break or another character that no key has."
                )
            vendor = vendors.named(self.vendor or vendors.at(self.url("").raw_host or "").key)
            name = vendor.key_header
            headers[name] = f"Bearer {key}" if name == "Authorization" else key
        return headers
