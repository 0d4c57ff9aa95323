"""Whom a model call is charged to."""

from dataclasses import dataclass
from typing import Self
from uuid import UUID

from chatapp.models import Budget, User


@dataclass(frozen=True, kw_only=True)
class Payer:
    tenant_id: int
    user_id: int | None
    token_id: int | None = None
    is_guest: bool = False
    is_eval: bool = False
    root_run_id: UUID | None = None
    unlimited_until: float = 0
    """No budget applied a moment ago. Until then, by the monotonic clock, a call need not ask again."""

    @classmethod
    def of(cls, user: User) -> Self:
        return cls(
            tenant_id=user.tenant_id, user_id=user.pk, token_id=user.acting_token_id, is_guest=user.is_guest
        )

    @property
    def accounts(self) -> list[str]:
        """All that its calls count towards."""
        return list({name for scope in Budget.Scope.values if (name := self.account(scope))})

    def account(self, scope: str) -> str | None:
        match scope:
            case "user" | "each_user" if self.user_id:
                return f"user:{self.user_id}"
            case "token" if self.token_id:
                return f"token:{self.token_id}"
            case "guests" if self.is_guest:
                return f"guests:{self.tenant_id}"
            case "tenant":
                return f"tenant:{self.tenant_id}"
        return None
