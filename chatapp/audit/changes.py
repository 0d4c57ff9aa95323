"""How a row differs from what it was. A value is told only if its kind cannot hold a secret or free text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from django.db import models
from django.db.models import Model

from chatapp.audit import subjects
from chatapp.models import Agent, Group, IdentityProvider, Provider, User

_NAMES = {"name", "username", "slug", "host", "origin"}
_CLAIMS = {"required_claim", "required_values", "groups_claim", "group_names", "tenant_claim", "tenant_names"}
_LISTS_OF_NAMES = {"tools", "needs_approval", "trusted_tools", "scopes"}
_ADDRESSES = {"url", "base_url", "issuer"}
_LEFT_OUT = {"id", "tenant", "date_joined", "last_login", "theme", "time_zone"}
_WORDING = {"is_staff": "staff", "is_superuser": "superuser", "member_of": "groups"}
_PLAIN = (
    models.BooleanField,
    models.IntegerField,
    models.FloatField,
    models.DecimalField,
    models.DateField,
)


@dataclass(frozen=True)
class _Untold:
    value: object

    def __bool__(self) -> bool:
        return bool(self.value)


@dataclass(frozen=True)
class _Address(_Untold):
    """Its path, its query and its user may each be a credential."""

    def __str__(self) -> str:
        try:
            parts = urlsplit(str(self.value))
        except ValueError:
            return ""
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if parts.netloc else ""


State = dict[str, object]
Change = dict[str, object]


def state_of(row: Model) -> State:
    """As it is stored now, whatever a form has done to `row` in memory."""
    stored = type(row)._base_manager.filter(pk=row.pk).first()
    return dict(_values(stored)) if stored else {}


def between(old: State | None, new: State) -> list[Change]:
    """Without `old`, all that a new row was given."""
    if old is None:
        return [{"field": field} | _first(value) for field, value in new.items() if value]
    return [
        {"field": field} | _difference(old[field], value)
        for field, value in new.items()
        if old.get(field, value) != value
    ]


def _first(value: object) -> Change:
    if type(value) is _Untold:
        return {}
    return {"new": sorted(value) if isinstance(value, set) else value}


def _difference(old: Any, new: Any) -> Change:
    if isinstance(new, set):
        return {key: sorted(each) for key, each in [("added", new - old), ("removed", old - new)] if each}
    if type(new) is _Untold or (isinstance(new, _Address) and str(old) == str(new)):
        return {}
    return {"old": old, "new": new}


def _values(row: Model) -> Iterator[tuple[str, object]]:
    for field in row._meta.fields:
        if field.name not in _LEFT_OUT and (field.editable or field.name.startswith("encrypted_")):
            label = _WORDING.get(field.name) or str(field.verbose_name).removeprefix("encrypted ")
            yield label.replace(" ", "_"), _value(row, field)
    for name in _relations(row):
        yield _WORDING.get(name, name), {subjects.mention(each) for each in getattr(row, name).all()}
    if isinstance(row, Provider):
        yield "models", set(row.chat_models.values_list("name", flat=True))
    if isinstance(row, Agent):
        yield "members", list(row.memberships.values_list("member__name", flat=True))


def _value(row: Model, field: "models.Field[Any, Any]") -> object:
    value = getattr(row, field.name)
    if isinstance(row, User) and field.name == "role":
        return value if row.is_staff else ""
    if isinstance(row, User) and field.name == "password":
        return _Untold(row.has_usable_password() and value)
    if field.is_relation:
        return value and subjects.mention(value)
    if field.choices or isinstance(field, _PLAIN) or (field.name in _NAMES and subjects.is_named(row)):
        return value
    if isinstance(row, IdentityProvider) and field.name in {*_CLAIMS, "client_id", "scopes"}:
        return value
    if field.name in _LISTS_OF_NAMES and isinstance(value, list):
        return set(map(str, value))
    return _Address(value) if field.name in _ADDRESSES else _Untold(value)


def _relations(row: Model) -> list[str]:
    """A right can be given from either end."""
    if isinstance(row, User):
        return ["member_of"]
    names = [field.name for field in row._meta.many_to_many]
    if isinstance(row, Group):
        names += [str(link.get_accessor_name()) for link in row._meta.related_objects if link.many_to_many]
    return [name for name in names if hasattr(row, name)]
