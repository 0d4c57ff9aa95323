"""Which collections a run may read: those that both its agent and the asking user may."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Q, QuerySet

from chatapp.engine import RunContext
from chatapp.models import Agent, Collection, User
from chatapp.models.access import open_to
from chatapp.models.prepared import prepared


def of(context: RunContext) -> list[Collection]:
    """Asked anew at each step, so a right that is taken away is gone in mid-run."""
    user = User.objects.filter(pk=context.user_id, is_active=True).first() if context.user_id else None
    agent = Agent.objects.filter(tenant=user.tenant_id, name=context.agent).first() if user else None
    if not (user and agent):
        return []
    chosen = Q(pk__in=agent.collections.values("pk"), owner=None)
    if context.conversation_id:
        chosen |= Q(conversation=context.conversation_id)
    if agent.user_collections:
        chosen |= Q(owner=user, conversation=None)
    return sorted(Collection.objects.visible_to(user).filter(chosen), key=lambda each: each.folder)


class Readers:
    """The other way round: the names of the agents that read a collection for a user, the default first."""

    def __init__(self, user: User) -> None:
        usable = Agent.objects.visible_to(user).filter(open_to(user, Agent))
        agents = sorted(usable, key=lambda agent: agent.name != Agent.DEFAULT)
        self._agents = agents
        self._given = set(Agent.objects.visible_to(user).values_list("pk", "collections"))
        self.of_own = [agent.name for agent in agents if agent.user_collections]

    def of(self, collection: Collection) -> list[str]:
        if collection.owner_id:
            return self.of_own
        return [agent.name for agent in self._agents if (agent.pk, collection.pk) in self._given]


class Prospect:
    """What a run's agents are likely to have to read, as it begins. Most have nothing, for one query."""

    def __init__(self, context: RunContext, agents: Sequence[Agent]) -> None:
        found = set(_in_prospect(context.tenant_id, context.user_id, context.conversation_id, list(agents)))
        self._with_shared = {agent for agent, _, _ in found}
        self._attached = any(conversation for _, _, conversation in found)
        self._personal = any(owner and not conversation for _, owner, conversation in found)

    def user_brought_some(self, agent: Agent) -> bool:
        return self._attached or (self._personal and agent.user_collections)

    def has_any(self, agent: Agent) -> bool:
        return agent.pk in self._with_shared or self.user_brought_some(agent)


@prepared
def _in_prospect(
    tenant_id: int | None, user_id: int | None, conversation_id: UUID | None, agents: list[Agent]
) -> QuerySet[Collection, tuple[int | None, int | None, UUID | None]]:
    own = Q(owner=user_id) & (Q(conversation=None) | Q(conversation=conversation_id))
    rows = Collection.objects.filter(own | Q(agents__in=agents), Q(tenant=tenant_id)).order_by()
    return rows.values_list("agents", "owner", "conversation")
