"""Finding the agents and models that a user may use. Any other is as one that does not exist."""

from django.db.models import QuerySet

from chatapp.accounts import guests, tester
from chatapp.agents import chat_models, defaults
from chatapp.agents.access import Access
from chatapp.core.errors import Forbidden, NotFound
from chatapp.core.text import shorten
from chatapp.models import Agent, ChatModel, User
from chatapp.models.prepared import first, prepared


def find(user: User, name: str | None) -> Agent:
    """The agent of that name; with no name, the first of their choices.

    Someone with no choice gets the tenant's default, to keep a conversation under. It will not run for them.
    """
    if not name:
        assistant = defaults.assistant(user.tenant_id)
        return assistant if Access(user).to_agent(assistant) else next(iter(choices(user)), assistant)
    agent = defaults.assistant(user.tenant_id) if name == Agent.DEFAULT else first(_named(user, name))
    if agent is None or not Access(user).to_agent(agent):
        raise NotFound(f"There is no agent named {shorten(name, 80)!r}.")
    return agent


@prepared
def _named(user: User, name: str) -> QuerySet[Agent]:
    return Agent.objects.visible_to(user).filter(name=name)


def choices(user: User) -> list[Agent]:
    """The agents that a user may pick, the default first. There may be none."""
    agents = [agent for agent in Agent.objects.visible_to(user) if agent.may_be_chosen]
    open_ones = filter(Access(user).to_agent, agents or [defaults.assistant(user.tenant_id)])
    return sorted(open_ones, key=lambda agent: agent.name != Agent.DEFAULT)


def find_model(user: User, name: str) -> ChatModel:
    if not Access(user).to_model(model := chat_models.find(user.tenant_id, name)):
        raise chat_models.unknown(name)
    return model


def model_choices(user: User) -> list[str]:
    """The names that a user may pick."""
    return [model.name for model in filter(Access(user).to_model, chat_models.selectable(user.tenant_id))]


def check_choice(agent: Agent | None) -> None:
    if agent and not agent.may_be_chosen:
        raise Forbidden(f"Staff do not allow choosing the agent {agent.name!r}. Choose another.")


def check_run(user: User, agent: Agent | None, model: ChatModel | None) -> None:
    """Before each run, since staff may have withdrawn either. None stands for the default."""
    if user.is_guest:
        guests.check_welcome(user.tenant_id)
    access, agent = Access(user), agent or defaults.assistant(user.tenant_id)
    if not access.to_agent(agent):
        raise Forbidden(
            f"The agent {agent.name!r} is not open to you. Choose another, or ask an administrator."
        )
    if model and not access.to_model(model):
        raise Forbidden(
            f"The model {model.name!r} is not open to you. Choose another, or ask an administrator."
        )
    if not tester.is_tester(user):
        check_choice(agent)
    chat_models.check_choice(model)
