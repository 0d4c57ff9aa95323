"""The keyword arguments that the client's methods share."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypedDict

from chatapp.client.records import Attachment
from chatapp.client.tools import Tool

Attachable = Path | Attachment | str | Mapping[str, str]
"""A file to upload, an upload or its id, or an inline text."""


class ClientOptions(TypedDict, total=False):
    """Those of `AsyncClient`, which has their defaults."""

    user_id: str | int | None
    tenant_id: str | int | None
    session_id: str | None
    agent: str | None
    model: str | None
    is_eval: bool
    headers: Mapping[str, str] | None
    timeout: float
    patience: float


class RetryOptions(TypedDict, total=False):
    tools: Iterable[Tool]
    mcp_headers: Mapping[str, Mapping[str, str]] | None


class RunOptions(RetryOptions, total=False):
    agent: str | None
    model: str | None
    no_tools: bool
    client_id: str | None


class SendOptions(RunOptions, total=False):
    conversation_id: str | None
    instructions: str | None
    steer: bool


class Settings(TypedDict, total=False):
    title: str
    agent: str
    model: str
    instructions: str


class Changes(Settings, total=False):
    archived: bool
    always_approved: list[str]
