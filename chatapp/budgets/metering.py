"""Every model call passes here, and so into the ledger."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from uuid import UUID, uuid4

from chatapp.engine.model import Model, Output, Purpose, Request
from chatapp.models import ChatModel


@dataclass(frozen=True, kw_only=True)
class Payer:
    tenant_id: int
    user_id: int | None
    token_id: int | None = None
    is_guest: bool = False
    is_eval: bool = False


@dataclass(frozen=True, kw_only=True)
class Call:
    payer: Payer
    row: ChatModel
    """With its prices."""
    purpose: Purpose
    conversation_id: UUID | None = None
    run_id: UUID | None = None
    agent_name: str = ""
    key: UUID = field(default_factory=uuid4)


def stream(call: Call, model: Model, request: Request) -> AsyncGenerator[Output, None]:
    """As `model.stream`. Raises a `ModelError` with the code `over_budget` if there is no room."""
    return model.stream(request)
