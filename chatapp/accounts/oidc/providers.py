"""Which providers are on offer, and to whom."""

from django.db.models import Exists, OuterRef, Q

from chatapp.core.errors import NotFound
from chatapp.models import IdentityProvider, User

GONE = "This way to sign in does not exist, or is switched off."


def find(key: str, *, or_inactive: bool = False) -> IdentityProvider:
    provider = IdentityProvider.objects.filter(key=key).first()
    if provider is None or not (provider.is_active or or_inactive):
        raise NotFound(GONE)
    return provider


def trial_key(provider: IdentityProvider) -> str:
    """Where the session holds the outcome of a trial."""
    return f"oidc_trial_{provider.pk}"


def on_page_of(slug: str) -> list[IdentityProvider]:
    """A tenant's sign-in page shows no other's: neither their names, nor buttons that they control."""
    return list(IdentityProvider.objects.filter(Q(tenant=None) | Q(tenant__slug=slug), is_active=True))


def open_to(user: User) -> list[IdentityProvider]:
    """Each with `is_connected`."""
    connected = Exists(user.identities.filter(provider=OuterRef("pk")))
    near = IdentityProvider.objects.filter(Q(tenant=None) | Q(tenant=user.tenant_id), is_active=True)
    return [
        each for each in near.annotate(is_connected=connected) if each.is_connected or may_vouch(each, user)
    ]


def may_vouch(provider: IdentityProvider, user: User) -> bool:
    """A tenant's administrators choose its provider, and so could have it claim to be anyone."""
    if user.is_guest or user.external_id:
        return False
    return provider.tenant_id is None or (provider.tenant_id == user.tenant_id and not user.is_superuser)
