"""Leave to follow a transcript live. Only its page gives one, so nobody follows without being on record."""

from datetime import timedelta
from uuid import UUID

from django.core import signing

from chatapp.core.errors import Forbidden
from chatapp.models import User

LASTS = timedelta(hours=12)


def issue(staff: User, conversation_id: UUID) -> str:
    return _signer(staff).sign(conversation_id.hex)


def redeem(staff: User, ticket: str) -> UUID:
    """It grants nothing by itself: the caller still checks role and tenant."""
    try:
        return UUID(_signer(staff).unsign(ticket, max_age=LASTS))
    except signing.BadSignature:
        raise Forbidden("Reload the page to follow this conversation.") from None


def _signer(staff: User) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=f"chatapp.transcript.{staff.pk}")
