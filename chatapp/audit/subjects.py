"""What the record says of a row: its kind, a name that gives nothing away, and its tenant."""

from typing import cast

from django.db.models import ForeignKey, Model

from chatapp.audit import wording
from chatapp.models import ApiToken, Budget, Collection, Conversation, Document, Tenant, User

# Any other row is known by its ID alone: its own name may be a title, a question or a private file's.
_NAMED = {
    "agent",
    "agentversion",
    "allowedhost",
    "allowedorigin",
    "apitoken",
    "budget",
    "caseset",
    "chatmodel",
    "embeddingmodel",
    "group",
    "identityprovider",
    "mcpserver",
    "provider",
    "tenant",
    "user",
}


def kind(row: Model | type[Model]) -> str:
    """As an action begins: `api_token`."""
    return str(row._meta.verbose_name).lower().replace(" ", "_").replace("-", "_")


def is_named(row: Model) -> bool:
    if isinstance(row, Document):
        return is_named(row.collection)
    return row.owner_id is None if isinstance(row, Collection) else row._meta.model_name in _NAMED


def name(row: Model) -> str:
    if is_named(row):
        return str(row)
    noun = str(row._meta.verbose_name)
    return f"{noun[:1].upper()}{noun[1:]} {str(row.pk)[:8]}"


def mention(row: Model) -> str:
    """Its name in an entry about something else, which a tenant's staff may read."""
    return wording.A_SUPERUSER if isinstance(row, User) and row.is_superuser else name(row)


def home(row: Model) -> int | None:
    """None for what belongs to the installation: shared rows, superusers and whatever is theirs."""
    match row:
        case Tenant():
            return row.pk
        case User(is_superuser=True) | Conversation(user=User(is_superuser=True)):
            return None
        case Budget(user=User(is_superuser=True)) | Budget(token=ApiToken(user=User(is_superuser=True))):
            return None
    if hasattr(row, "tenant_id"):
        return cast(int | None, row.tenant_id)
    parents = (field for field in row._meta.fields if isinstance(field, ForeignKey) and not field.null)
    return next((home(getattr(row, parent.name)) for parent in parents), None)
