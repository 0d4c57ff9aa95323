"""The append-only record of who did what."""

from collections.abc import Iterable, Mapping
from math import isfinite

from django.db.models import Model

from chatapp.audit import changes, subjects, wording
from chatapp.core import limits
from chatapp.core.text import clean, shorten
from chatapp.models import AuditEntry, Tenant, User
from chatapp.models.transactions import writing

MOST_LISTED = 100
VALUE_CHARS = 300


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
    if tenant_id is None and (about := subject or actor):
        tenant_id = subjects.home(about)
    _append([_entry(actor, action, subject, tenant_id, details)])


def record_new(actor: User | None, row: Model) -> None:
    record(actor, f"{subjects.kind(row)}.added", row, changes=changes.between(None, changes.state_of(row)))


def record_change(actor: User | None, row: Model, before: changes.State) -> None:
    """`before` is from `changes.state_of`. Nothing is recorded if nothing differs."""
    if changed := changes.between(before, changes.state_of(row)):
        record(actor, f"{subjects.kind(row)}.changed", row, changes=changed)


def record_each(actor: User | None, action: str, rows: Iterable[Model]) -> None:
    _append([_entry(actor, action, row, subjects.home(row), {}) for row in rows])


def _entry(
    actor: User | None, action: str, subject: Model | None, tenant_id: int | None, details: dict[str, object]
) -> AuditEntry:
    if actor and actor.acting_token_id:
        details["api_token_id"] = actor.acting_token_id
    return AuditEntry(
        tenant_id=tenant_id,
        actor_id=actor.pk if actor else None,
        actor_name=_name(str(actor or "")),
        by_superuser=bool(actor and actor.is_superuser),
        action=action,
        topic=wording.topic(action),
        subject_type=str(subject._meta.model_name) if subject else "",
        subject_id=str(subject.pk or "") if subject else "",
        subject_name=_name(subjects.name(subject)) if subject else "",
        details=_storable(details),
    )


def _append(entries: list[AuditEntry]) -> None:
    with writing():
        tenants = Tenant.objects.filter(pk__in={entry.tenant_id for entry in entries if entry.tenant_id})
        slugs: dict[int | None, str] = dict(tenants.values_list("pk", "slug"))
        for entry in entries:
            entry.tenant_name = slugs.get(entry.tenant_id, "")
        AuditEntry.objects.bulk_create(entries, batch_size=500)


def _name(text: str) -> str:
    return clean(text)[: limits.NAME_CHARS]


def _storable(value: object) -> object:
    match value:
        case None | bool() | int():
            return value
        case float() if isfinite(value):
            return value
        case Model():
            return subjects.mention(value)
        case Mapping():
            return {clean(str(key)): _storable(each) for key, each in value.items()}
        case list() | tuple() | set():
            more = [f"and {len(value) - MOST_LISTED:,} more"] if len(value) > MOST_LISTED else []
            return [*map(_storable, list(value)[:MOST_LISTED]), *more]
    return clean(shorten(str(value), VALUE_CHARS))
