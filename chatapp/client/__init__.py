"""A client of chatapp's API, with no Django. `docs/python-client.md` is its reference."""

from chatapp.client import events
from chatapp.client.asynchronous import AsyncClient
from chatapp.client.errors import (
    BadResponse,
    ChatError,
    Closed,
    Forbidden,
    Invalid,
    NotFound,
    OverBudget,
    RateLimited,
    RunFailed,
    TooLarge,
    Unauthorized,
    Unavailable,
    Unreachable,
)
from chatapp.client.events import Event
from chatapp.client.records import Attachment, Conversation, Message, Turn
from chatapp.client.runs import AsyncRun
from chatapp.client.synchronous import Client, Run

__all__ = [
    "AsyncClient",
    "AsyncRun",
    "Attachment",
    "BadResponse",
    "ChatError",
    "Client",
    "Closed",
    "Conversation",
    "Event",
    "Forbidden",
    "Invalid",
    "Message",
    "NotFound",
    "OverBudget",
    "RateLimited",
    "Run",
    "RunFailed",
    "TooLarge",
    "Turn",
    "Unauthorized",
    "Unavailable",
    "Unreachable",
    "events",
]
