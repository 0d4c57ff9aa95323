from chatapp import audit
from chatapp.models import Agent, AuditEntry, User


def rows(known):
    audit.record(known[User], "agent.changed", known[Agent])
    return [AuditEntry.objects.latest("pk")]
