"""What an agent's shield removes."""

from collections.abc import Iterable

from chatapp.engine import redaction
from chatapp.engine.redaction import Rule
from chatapp.models import Agent


def rules_of(agents: Iterable[Agent]) -> list[Rule]:
    """Of an agent and its members together: each of them may come to read what another has taken in."""
    presets: dict[str, None] = {}
    own: dict[str, Rule] = {}
    for agent in agents:
        presets |= dict.fromkeys(agent.redact)
        for number, pattern in enumerate(agent.redact_patterns, 1):
            own.setdefault(pattern, redaction.own(f"pattern {number} of {agent.name}", pattern))
    return [*(rule for name in presets for rule in redaction.preset(name)), *own.values()]
