"""Whom a run works for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from uuid import UUID


@dataclass(frozen=True, kw_only=True)
class RunContext:
    """Built from the caller's credentials, never from what a model says.

    A tool gets it by naming it as a parameter's type. A member gets a copy with its own agent, model,
    session and depth.
    """

    user_id: int | None = None
    user: str = ""
    """The sign-in name, or the integrator's own id for an end user."""
    time_zone: str = "UTC"
    tenant_id: int | None = None
    tenant: str = ""
    conversation_id: UUID | None = None
    session_id: UUID | None = None
    agent: str = ""
    model: str = ""
    is_eval: bool = False
    depth: int = 0
    remaining_budget: int | None = None
    """Tokens that were left when the run began; None for no limit."""
    mcp_headers: Mapping[str, Mapping[str, str]] = field(default_factory=dict, repr=False)
    """The caller's own headers for this run, by MCP server. They are secrets."""
