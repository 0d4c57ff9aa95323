"""CaseSet."""

from chatapp.admin.base import ConsoleAdmin
from chatapp.models import CaseSet


class CaseSetAdmin(ConsoleAdmin[CaseSet]):
    pass
