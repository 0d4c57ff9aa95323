"""All that it takes to reach a server."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from chatapp.core.errors import Unavailable

CONNECT_SECONDS = 30.0
MESSAGE_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Endpoint:
    url: str
    allow_private: bool
    command: str
    secrets: Mapping[str, str] = field(repr=False, hash=False)
    """The headers for an address, or the environment for a command."""
    hidden: frozenset[str] = field(repr=False)
    """The values to keep out of all that the server sends back."""


class Failure(Unavailable):
    """The connection is of no more use. The message is free of secrets."""

    def __init__(self, message: str, last_output: str = "") -> None:
        super().__init__(message)
        self.last_output = last_output
        """What a command last wrote to its standard error. For superusers, not for models."""


class SessionLost(Failure):
    """The server has forgotten the session, so it did not act on the request."""
