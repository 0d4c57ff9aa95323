"""The proxy that the standard variables name for an address."""

import os
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from yarl import URL


class UnusableProxy(OSError):
    """Its message names the variable and never the value, which may hold a password."""


def proxy_for(url: URL) -> URL | None:
    """Not aiohttp's `trust_env`, which would also send the passwords in ~/.netrc to any address."""
    if not any(name.lower().endswith("_proxy") for name in os.environ):  # The values take longer to read.
        return None
    variables = getproxies_environment()
    scheme = url.scheme if url.scheme in variables else "all"
    if scheme not in variables or _is_direct(url, variables):
        return None
    address = variables[scheme].strip()
    with suppress(ValueError):
        proxy = URL(address if "://" in address else f"http://{address}")
        if proxy.scheme in ("http", "https") and proxy.host:
            return proxy
    raise UnusableProxy(f"{scheme.upper()}_PROXY must be an address that starts with http:// or https://.")


def _is_direct(url: URL, variables: dict[str, str]) -> bool:
    host = (url.raw_host or "").rstrip(".")
    # To a proxy, loopback is another machine. The built-in model is there.
    if f".{host}".endswith(".localhost") or proxy_bypass_environment(f"{host}:{url.port}", variables):
        return True
    try:
        address = ip_address(host)
    except ValueError:
        return False
    for entry in variables.get("no", "").split(","):
        with suppress(ValueError):
            if address in ip_network(entry.strip(), strict=False):
                return True
    return address.is_loopback
