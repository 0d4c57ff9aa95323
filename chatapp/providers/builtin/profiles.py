"""The settings that suit each family of models."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from chatapp.engine.model import Parameters

SMOLLM2_TEMPLATE = Path(__file__).with_name("smollm2.jinja")


@dataclass(frozen=True)
class Profile:
    context_tokens: int = 8192
    temperature: float = 0.7
    max_tokens: int = 2048
    sampling: Mapping[str, float] = field(default_factory=dict)
    template: Path | None = None
    """Takes the place of the chat template in the model's file."""

    def fill(self, given: Parameters) -> Parameters:
        """Supply what the agent left unset."""
        return replace(
            given,
            temperature=self.temperature if given.temperature is None else given.temperature,
            max_tokens=self.max_tokens if given.max_tokens is None else given.max_tokens,
            extra={**self.sampling, **given.extra},
        )


_FAMILIES = {
    "qwen3": Profile(sampling={"top_p": 0.8, "top_k": 20, "min_p": 0}),
    "smollm2": Profile(context_tokens=4096, temperature=0, max_tokens=768, template=SMOLLM2_TEMPLATE),
}


def profile_for(name: str) -> Profile:
    return next((profile for family, profile in _FAMILIES.items() if family in name.lower()), Profile())
