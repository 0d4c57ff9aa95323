"""Case."""

from chatapp.admin.base import ConsoleAdmin
from chatapp.models import Case


class CaseAdmin(ConsoleAdmin[Case]):
    pass
