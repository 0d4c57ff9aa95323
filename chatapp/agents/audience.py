"""What the models that get an agent's questions can take in."""

from chatapp.agents import chat_models, members
from chatapp.knowledge.attachments.sending import Audience
from chatapp.models import Agent, ChatModel, Provider
from chatapp.providers.builtin.standby import SMALLEST_CONTEXT


def of(agent: Agent, chosen_id: int | None) -> Audience:
    """`chosen_id` is the conversation's model. A council's members get the question; a team's only a task."""
    asked = [agent]
    for each in asked:
        if each.kind == Agent.Kind.COUNCIL:
            asked += [member for member in members.of(each) if member not in asked]
    seated = {each.model_id or chosen_id for each in asked[1:] if each.kind != Agent.Kind.COUNCIL}
    keys = seated or {chosen_id or agent.model_id}
    models = [chat_models.resolve(agent.tenant_id, key) for key in keys]
    return Audience(min(map(_context_tokens, models)), any(map(chat_models.sees, models)))


def _context_tokens(model: ChatModel) -> int:
    """The built-in model's own is known only once it has started."""
    built_in = model.provider.kind == Provider.Kind.BUILT_IN
    return SMALLEST_CONTEXT if built_in else chat_models.context_tokens(model)
