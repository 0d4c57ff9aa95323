"""What a provider's claims mean here: who is let in, to which tenant and groups, under which name."""

import re
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from chatapp.core.errors import Forbidden, Invalid
from chatapp.core.text import clean
from chatapp.models import Group, IdentityProvider, Tenant, User

Claims = Mapping[str, Any]

MOST_VALUES = 1_000
_NAME_CHARS = 140  # Leaves room for a number.


def values(claims: Claims, name: str) -> set[str]:
    """A name with dots is that of a claim, such as a URL, or else a path into one: `realm_access.roles`."""
    found: Any = claims
    for step in [name] if name in claims else name.split("."):
        found = found.get(step) if isinstance(found, Mapping) else None
    listed = found[:MOST_VALUES] if isinstance(found, list) else [found]
    return {
        str(each).lower() if isinstance(each, bool) else clean(str(each))
        for each in listed
        if isinstance(each, str | int)
    }


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def pairs(text: str) -> list[tuple[str, str]]:
    """Lines of `value = name`. The last sign counts, since a directory's values hold some: `cn=staff`."""
    found = []
    for line in lines(text):
        value, _, name = map(str.strip, line.rpartition("="))
        if not (value and name):
            raise Invalid(f"“{line[:100]}” is not of the form: the claim's value = the name here.")
        found.append((value, name))
    return found


def check_required(provider: IdentityProvider, claims: Claims) -> None:
    required = provider.required_claim
    if required and values(claims, required).isdisjoint(lines(provider.required_values)):
        raise Forbidden("Your account at this provider has no access here. Ask an administrator.")


def tenant(provider: IdentityProvider, claims: Claims) -> Tenant | None:
    """None if the provider does not say: it is the whole installation's, and maps no claim."""
    if provider.tenant or not provider.tenant_claim:
        return provider.tenant
    slugs = _names(claims, provider.tenant_claim, provider.tenant_names)
    match list(Tenant.objects.filter(slug__in=slugs)[:2]):
        case [only]:
            return only
    raise Forbidden("Your provider does not name exactly one organisation that is known here.")


def groups(provider: IdentityProvider, claims: Claims, tenant_id: int) -> set[Group]:
    if not provider.groups_claim:
        return set()
    names = _names(claims, provider.groups_claim, provider.group_names)
    return set(Group.objects.filter(tenant=tenant_id, name__in=names))


def email(claims: Claims) -> str:
    address = claims.get("email")
    if not isinstance(address, str) or len(address) > 254 or "false" in values(claims, "email_verified"):
        return ""
    try:
        validate_email(address)
    except ValidationError:
        return ""
    return address if address.isprintable() else ""


def name(claims: Claims) -> str:
    """One that a user may have, though someone may have it already."""
    for claim in "preferred_username", "email", "name":
        if isinstance(given := claims.get(claim), str):
            normal = User.normalize_username(clean(given[:_NAME_CHARS]))
            if fit := re.sub(r"[^\w.@+-]+", ".", normal).strip(".")[:_NAME_CHARS]:
                return fit
    return "user"


def _names(claims: Claims, claim: str, table: str) -> set[str]:
    claimed = values(claims, claim)
    return {name for value, name in listed if value in claimed} if (listed := pairs(table)) else claimed
