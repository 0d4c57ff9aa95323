"""How an allowed origin is written, and which tenants allow it."""

import re
from ipaddress import ip_address

from yarl import URL

from chatapp.core.errors import Invalid
from chatapp.models import AllowedOrigin

_HOST = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?|\[[0-9a-f:.]+\]")
_NEVER_SENT = {"file", "data", "blob", "ws", "wss", "ftp"}


def normalise(text: str) -> str:
    """As a browser spells it in `Origin`. Apps and extensions have schemes of their own. Raises `Invalid`."""
    if "*" in text or "," in text or len(text.split()) != 1:
        raise Invalid("Give one exact origin. There are no wildcards or lists.")
    try:
        url = URL(text.strip())
        host, port = (url.host_subcomponent or "").lower(), url.explicit_port
        if host.startswith("[") or host.rpartition(".")[2].isdecimal():
            ip_address(host.strip("[]"))
    except ValueError:
        raise Invalid("The host or the port is malformed.") from None
    if not (url.scheme and host) or url.scheme in _NEVER_SENT:
        raise Invalid("An origin begins with https:// or http://, and then names a host.")
    if url.path_qs != "/" or url.fragment or "@" in text:
        raise Invalid("A site is allowed as a whole. Give only its scheme, host and port.")
    if not _HOST.fullmatch(host) or port == 0:
        raise Invalid("The host or the port is malformed.")
    origin = f"{url.scheme}://{host}" + ("" if port is None or url.is_default_port() else f":{port}")
    if len(origin) > AllowedOrigin.CHARS:
        raise Invalid(f"An origin holds up to {AllowedOrigin.CHARS} characters.")
    return origin


def tenants_allowing(origin: str) -> set[int]:
    if len(origin) > AllowedOrigin.CHARS or not origin.isprintable():
        return set()
    return set(AllowedOrigin.objects.filter(origin=origin).values_list("tenant", flat=True))
