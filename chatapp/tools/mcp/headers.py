"""Which headers may be sent to a server. No message here repeats a value, as values are secrets."""

import re
from collections.abc import Mapping

from chatapp.core.errors import Invalid
from chatapp.tools.mcp.names import SERVER_CHARS, is_server_name

SERVERS = 32
HEADERS = 32
CHARS = 16_000
NAME_CHARS = 100

_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_VALUE = re.compile(r"[ -~]*")
_OF_THE_PROTOCOL = re.compile(
    r"accept(-encoding)?|connection|content-.*|expect|host|keep-alive|last-event-id|mcp-.*|proxy-.*|te"
    r"|trailer|transfer-encoding|upgrade"
)


def validate(mcp_headers: object) -> dict[str, dict[str, str]]:
    """A caller's headers by server, as `RunContext.mcp_headers` takes them, or raise `Invalid`."""
    if not isinstance(mcp_headers, Mapping):
        raise Invalid("mcp_headers: Expected an object with the headers for each MCP server, by its name.")
    if len(mcp_headers) > SERVERS:
        raise Invalid(f"mcp_headers: There are more than {SERVERS} servers.")
    checked = {}
    for server, headers in mcp_headers.items():
        if not is_server_name(server):
            raise Invalid(
                f"mcp_headers: A server's name holds up to {SERVER_CHARS} letters and digits, "
                "with single hyphens or underscores between them."
            )
        try:
            checked[server] = check(headers)
        except Invalid as error:
            raise Invalid(f"mcp_headers.{server}: {error}") from None
    return {server: headers for server, headers in checked.items() if headers}


def check(headers: object) -> dict[str, str]:
    """One server's headers with their names in lower case, or raise `Invalid`."""
    if not isinstance(headers, Mapping):
        raise Invalid("Expected an object of header names and values.")
    if len(headers) > HEADERS:
        raise Invalid(f"There are more than {HEADERS} headers.")
    checked: dict[str, str] = {}
    size = 0
    for name, value in headers.items():
        if not (isinstance(name, str) and len(name) <= NAME_CHARS and _NAME.fullmatch(name)):
            raise Invalid(
                f"A header's name holds up to {NAME_CHARS} letters, digits and symbols such as a hyphen."
            )
        if _OF_THE_PROTOCOL.fullmatch(name.lower()):
            raise Invalid(f"The header {name} belongs to the protocol, and cannot be set.")
        if name.lower() in checked:
            raise Invalid(f"The header {name} is given twice.")
        if not isinstance(value, str):
            raise Invalid("A header's value must be a string.")
        if (size := size + len(name) + len(value)) > CHARS:
            raise Invalid(f"The headers are longer than {CHARS:,} characters in all.")
        if not _VALUE.fullmatch(value):
            raise Invalid("A header's value holds only ASCII letters, digits, symbols and spaces.")
        checked[name.lower()] = value.strip()
    return checked
