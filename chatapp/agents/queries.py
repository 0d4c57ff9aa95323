"""Finding agents."""

from chatapp.agents import defaults
from chatapp.core.errors import Forbidden, NotFound
from chatapp.core.text import shorten
from chatapp.models import Agent, User


def find(user: User, name: str | None) -> Agent:
    """The agent of that name; with no name, the tenant's default."""
    if not name or name == Agent.DEFAULT:
        return defaults.assistant(user.tenant_id)
    try:
        return Agent.objects.visible_to(user).get(name=name)
    except Agent.DoesNotExist:
        raise NotFound(f"There is no agent named {shorten(name, 80)!r}.") from None


def choices(user: User) -> list[Agent]:
    """The agents that a user may pick, the default first."""
    agents = [agent for agent in Agent.objects.visible_to(user) if agent.may_be_chosen]
    agents = agents or [defaults.assistant(user.tenant_id)]
    return sorted(agents, key=lambda agent: agent.name != Agent.DEFAULT)


def check_choice(agent: Agent | None) -> None:
    if agent and not agent.may_be_chosen:
        raise Forbidden(f"Staff do not allow choosing the agent {agent.name!r}. Choose another.")
