"""Which agents and models someone may use. An agent is open to them only if all that it is made of is."""

from functools import cache, cached_property

from django.db.models import QuerySet

from chatapp.accounts import tester
from chatapp.agents import chat_models, members
from chatapp.models import Agent, ChatModel, User
from chatapp.models.access import open_to
from chatapp.models.prepared import prepared


class Access:
    """For one request, since it keeps what it looks up. Where nothing is restricted, that is one query."""

    def __init__(self, user: User) -> None:
        self._user = user
        # Only administrators start an evaluation, and they may try any agent.
        self._administers = user.has_role(User.Role.ADMINISTRATOR) or tester.is_tester(user)
        self._rosters = members.Rosters()
        self._model = cache(lambda key: chat_models.resolve(user.tenant_id, key))

    def to_agent(self, agent: Agent) -> bool:
        return all(self._admits(each) and self._models_admit(each) for each in self._rosters.reach([agent]))

    def to_model(self, model: ChatModel) -> bool:
        """To choose it. A guest has each agent's own."""
        return not self._user.is_guest and model.pk not in self._closed_models

    def _admits(self, agent: Agent) -> bool:
        is_guarded = self._user.is_guest or (agent.restricted and not self._administers)
        return not is_guarded or agent.pk in self._open_agents

    def _models_admit(self, agent: Agent) -> bool:
        if not self._closed_models:
            return True
        keys = {agent.model_id, agent.fallback_model_id or agent.model_id}
        return all(self._model(key).pk not in self._closed_models for key in keys)

    @cached_property
    def _open_agents(self) -> set[int]:
        rows = Agent.objects.filter(open_to(self._user, Agent), tenant=self._user.tenant_id)
        return set(rows.values_list("pk", flat=True))

    @cached_property
    def _closed_models(self) -> set[int]:
        user = self._user
        if not (closed := set(_restricted_models())) or user.is_guest:
            return closed
        restricted = ChatModel.objects.filter(restricted=True).order_by()
        granted = (
            restricted.offered_to(user.tenant_id)
            if self._administers
            else restricted.filter(groups__members=user)
        )
        return closed - set(granted.values_list("pk", flat=True))


@prepared
def _restricted_models() -> QuerySet[ChatModel, int]:
    return ChatModel.objects.filter(restricted=True).order_by().values_list("pk", flat=True)
