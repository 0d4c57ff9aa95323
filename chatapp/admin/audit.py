"""AuditEntry."""

from chatapp.admin.base import ConsoleAdmin
from chatapp.models import AuditEntry


class AuditEntryAdmin(ConsoleAdmin[AuditEntry]):
    pass
