"""How an allowed host is written, and which addresses it covers."""

import re
from collections.abc import Collection

from yarl import URL

from chatapp.core import http
from chatapp.core.errors import Invalid

_HOST = re.compile(r"[a-z0-9_.-]+|\[[0-9a-f:.]+\]")


def normalise(text: str) -> str:
    """`host` or `host:port`, from that or from a pasted address. Raises `Invalid`."""
    url = http.parse_url(text if "://" in text else f"http://{text}")
    if url.path_qs != "/" or url.fragment:
        raise Invalid("A host is allowed as a whole. Give its name or IP address, without a path.")
    if not _HOST.fullmatch(_host(url)):
        raise Invalid("Give one exact name or IP address. There are no wildcards or lists.")
    return _host(url) if url.explicit_port is None else f"{_host(url)}:{url.explicit_port}"


def covers(allowed: Collection[str], url: URL) -> bool:
    return f"{_host(url)}:{url.port}" in allowed or (url.is_default_port() and _host(url) in allowed)


def _host(url: URL) -> str:
    return (url.host_subcomponent or "").lower().rstrip(".")
