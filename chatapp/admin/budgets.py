"""Budget."""

from chatapp.admin.base import ConsoleAdmin
from chatapp.models import Budget


class BudgetAdmin(ConsoleAdmin[Budget]):
    pass
