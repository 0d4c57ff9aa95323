"""Where the server is, and who is calling."""

import ipaddress
import os
import string
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, urlsplit

from chatapp.client.errors import Invalid, Unauthorized

DEFAULT_URL = "http://127.0.0.1:8000"
HOW_TO_GET_A_TOKEN = "Get one with `chatapp addtoken NAME` on the server, or on your account's page"
# A percent sign is encoded too, so that no two ids are sent alike.
_SENT_AS_IT_IS = string.punctuation.replace("%", "") + " "


@dataclass(frozen=True)
class Address:
    url: str
    headers: Mapping[str, str] = field(repr=False)

    @classmethod
    def of(cls, url: str | None, token: str | None, context: Mapping[str, str | None]) -> "Address":
        url = _checked(url if url is not None else os.environ.get("CHATAPP_URL") or DEFAULT_URL)
        token = (os.environ.get("CHATAPP_TOKEN", "") if token is None else token).strip()
        if not token:
            raise Unauthorized(f"There is no token. {HOW_TO_GET_A_TOKEN}, and put it in CHATAPP_TOKEN.")
        headers = {"Authorization": f"Bearer {token}", "User-Agent": "chatapp-client"}
        headers |= {name: value for name, value in context.items() if value is not None}
        for name, value in headers.items():
            if not value.isprintable():
                raise Invalid(f"{name}: a header cannot hold a control character.")
        return cls(url, headers)

    def proxy(self) -> str | None:
        """aiohttp would read the same variables, but with them `.netrc`, whose password ousts the token."""
        from urllib.request import getproxies, proxy_bypass

        parts = urlsplit(self.url)
        if _is_this_machine(parts.hostname or "") or proxy_bypass(parts.netloc):
            return None
        proxy = getproxies().get(parts.scheme)
        return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def user_header(user_id: str) -> str:
    if not user_id or user_id != user_id.strip():
        raise Invalid("user_id: cannot be empty, or begin or end with a space.")
    return quote(user_id, _SENT_AS_IT_IS, errors="surrogatepass")


def segment(id: str) -> str:
    """An id as one step of a path, whatever it holds."""
    if not id.strip("."):
        raise Invalid(f"{id!r} is not an id.")
    return quote(id, safe="", errors="replace")


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url := url.strip().rstrip("/"))
        fit = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        fit = False
    if not fit or not url.isprintable() or set(url) & set("@?# "):
        raise Invalid(f"The server's URL must look like {DEFAULT_URL} or https://chat.example.com.")
    # An OpenAI client's base URL, or the REST API's, names the same server.
    return url.removesuffix("/api/v1").removesuffix("/v1") if parts.path else url


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
