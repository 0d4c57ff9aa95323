"""Who sits in a team or on a council."""

from collections.abc import Iterable, Sequence

from chatapp.models import Agent, Membership


def of(agent: Agent) -> list[Agent]:
    """In their order."""
    if agent.kind == Agent.Kind.SINGLE:
        return []
    return [seat.member for seat in agent.memberships.select_related("member")]


def seats(agent: Agent, members: Iterable[Agent]) -> list[Membership]:
    """Not saved yet."""
    return [Membership(agent=agent, member=member, position=at) for at, member in enumerate(members)]


def replace(agent: Agent, members: Sequence[Agent]) -> bool:
    """Whether that changed anything. Call it in a transaction."""
    if list(agent.memberships.values_list("member", flat=True)) == [member.pk for member in members]:
        return False
    agent.memberships.all().delete()
    Membership.objects.bulk_create(seats(agent, members))
    return True


class Rosters(dict[Agent, list[Agent]]):
    """Each agent's members, fetched once."""

    def __missing__(self, agent: Agent) -> list[Agent]:
        self[agent] = of(agent)
        return self[agent]

    def reach(self, agents: Iterable[Agent]) -> list[Agent]:
        """These agents, then their members at every depth. Each comes once, so a cycle ends."""
        found = list(dict.fromkeys(agents))
        seen = set(found)
        for agent in found:
            fresh = [member for member in self[agent] if member not in seen]
            seen.update(fresh)
            found += fresh
        return found
