"""The append-only record of who did what."""

from django.db.models import Model

from chatapp.models import AuditEntry, User


def record(
    actor: User | None,
    action: str,
    subject: Model | None = None,
    *,
    tenant_id: int | None = None,
    **details: object,
) -> None:
    """`action` reads like `conversation.locked`. Details hold names and counts: no message text, no secret.

    The tenant is the subject's, or else the actor's, unless it is given.
    """
    tenant_id = tenant_id or getattr(subject, "tenant_id", None) or (actor.tenant_id if actor else None)
    AuditEntry.objects.create(
        tenant_id=tenant_id, actor_name=str(actor or ""), action=action, details=details
    )
