"""What a caller asks of one run, beyond an answer. It holds for the agent that answers, not for members."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from chatapp.engine.model import Parameters, ToolSpec


@dataclass(frozen=True, kw_only=True)
class Wishes:
    tools: tuple[ToolSpec, ...] = ()
    """The caller runs these itself. One hides the agent's own of the same name."""
    must_call: bool = False
    """Whether it may do nothing else until it has called one of them."""
    after_call: UUID | None = None
    """Rounds are counted afresh from this call on."""
    schema: Mapping[str, Any] | None = None
    """In place of the agent's output schema."""
    parameters: Parameters = field(default_factory=Parameters)
    can_approve: bool = True
    """If not, a call that needs approval is denied at once, a member's too."""
    summarises_early: bool = True
    """If not, only a history that does not fit is summarised, since no later run would use the summary."""

    def applied_to(self, own: Parameters) -> Parameters:
        """The agent's `max_tokens` is a limit that staff have set, so it can only be lowered."""
        wished = self.parameters
        return replace(
            own,
            temperature=own.temperature if wished.temperature is None else wished.temperature,
            max_tokens=min(filter(None, (own.max_tokens, wished.max_tokens)), default=None),
            sampling={**own.sampling, **wished.sampling},
        )


NONE = Wishes()
