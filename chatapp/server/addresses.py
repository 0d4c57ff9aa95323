"""Where the server listens, and what it may be called there."""

import errno
import socket
from contextlib import suppress

from chatapp.core.errors import Invalid

_BACKLOG = 1024


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise Invalid(f"--port must be between 0 and 65535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise Invalid(f"Port {port} is already in use. Choose another with --port.") from None
        raise Invalid(f"Cannot listen on {host}, port {port}: {error}.") from None
    listener.setblocking(False)
    return listener


def is_everywhere(host: str) -> bool:
    return host in ("", "0.0.0.0", "::")


def url_of(host: str, listener: socket.socket) -> str:
    return f"http://{'localhost' if is_everywhere(host) else _in_url(host)}:{listener.getsockname()[1]}"


def names_of(host: str) -> list[str]:
    """The Host headers to accept. Accepting any would let another site's name be pointed at this server."""
    if not is_everywhere(host):
        return [_in_url(host)]
    names = [_in_url(host or "0.0.0.0"), socket.gethostname().lower()]
    with suppress(OSError):
        names += socket.gethostbyname_ex(names[1])[2]
    return names


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
