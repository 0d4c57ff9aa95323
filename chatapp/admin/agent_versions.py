"""AgentVersion."""

from chatapp.admin.base import ConsoleAdmin
from chatapp.models import AgentVersion


class AgentVersionAdmin(ConsoleAdmin[AgentVersion]):
    pass
