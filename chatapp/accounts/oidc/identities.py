"""From a provider's word to an account. Only its `sub` leads to one: never a name or an e-mail address."""

import secrets

from chatapp import audit
from chatapp.accounts import attempts, users
from chatapp.accounts.oidc import claims as reading
from chatapp.accounts.oidc import providers
from chatapp.accounts.oidc.claims import Claims
from chatapp.core.errors import Forbidden
from chatapp.models import Group, IdentityProvider, Tenant, User
from chatapp.models.signin import Identity
from chatapp.models.transactions import writing

NEW_ACCOUNTS = attempts.Limit("accounts made by provider", 2_000, 3600)
NOT_FOR_THIS_ACCOUNT = "This account cannot be signed in to through this provider."


def admit(provider: IdentityProvider, claims: Claims) -> User:
    """The user whom these claims sign in, made if need be, with their groups in step."""
    try:
        with writing():
            return _admit(_locked(provider), claims)
    except Forbidden as refusal:
        for identity in provider.identities.filter(subject=claims["sub"]):
            audit.record(None, "sign_in.refused", identity.user, provider=provider.name, why=refusal.message)
        raise


def connect(provider: IdentityProvider, claims: Claims, user: User) -> None:
    """For someone who has shown both that the account is theirs and who they are at the provider."""
    with writing():
        provider = _locked(provider)
        tenant = reading.tenant(provider, claims)
        reading.check_required(provider, claims)
        if not providers.may_vouch(provider, user) or (tenant and tenant.pk != user.tenant_id):
            raise Forbidden(NOT_FOR_THIS_ACCOUNT)
        if _known(provider, claims, tenant) or user.identities.filter(provider=provider).exists():
            raise Forbidden("One of the two accounts is connected already.")
        identity = provider.identities.create(subject=claims["sub"], tenant_id=user.tenant_id, user=user)
        audit.record(user, "user.connected", user, provider=provider.name)
        _set_groups(identity, reading.groups(provider, claims, user.tenant_id))


def disconnect(provider: IdentityProvider, user: User) -> None:
    with writing():
        for identity in user.identities.filter(provider=provider):
            _set_groups(identity, set())  # Nothing could take them away any more.
            identity.delete()
            audit.record(user, "user.disconnected", user, provider=provider.name)


def _locked(provider: IdentityProvider) -> IdentityProvider:
    """So two first sign-ins make one account. It may also have been changed while it was being asked."""
    rows = IdentityProvider.objects.select_for_update()
    if (fresh := rows.filter(pk=provider.pk, issuer=provider.issuer, is_active=True).first()) is None:
        raise Forbidden(providers.GONE)
    return fresh


def _known(provider: IdentityProvider, claims: Claims, tenant: Tenant | None) -> Identity | None:
    """An account never changes its tenant, so someone who is moved to another has one in each."""
    theirs = provider.identities.filter(subject=claims["sub"]).order_by("-pk")
    return (theirs.filter(tenant=tenant) if tenant else theirs).first()


def _admit(provider: IdentityProvider, claims: Claims) -> User:
    reading.check_required(provider, claims)
    tenant = reading.tenant(provider, claims)
    identity = _known(provider, claims, tenant) or _make(provider, claims, tenant)
    user = identity.user
    if not user.is_active:
        raise Forbidden("This account is disabled.")
    if not providers.may_vouch(provider, user):
        raise Forbidden(NOT_FOR_THIS_ACCOUNT)
    _set_groups(identity, reading.groups(provider, claims, user.tenant_id))
    return user


def _make(provider: IdentityProvider, claims: Claims, tenant: Tenant | None) -> Identity:
    tenant = tenant or Tenant.objects.filter(slug=Tenant.DEFAULT).first()
    if not (provider.creates_accounts and tenant):
        raise Forbidden(
            "No account is connected to this sign-in. If you have one, sign in with its password, "
            "and connect the provider on the account's Password page."
        )
    attempts.take(NEW_ACCOUNTS.of(provider.pk))
    wanted = name = reading.name(claims)
    while User.objects.filter(username__iexact=name).exists():
        name = f"{wanted}-{secrets.randbelow(10_000):04}"
    user = users.add(name, tenant)
    user.email = reading.email(claims)
    user.save(update_fields=["email"])
    audit.record(user, "user.signed_up", user, provider=provider.name)
    return provider.identities.create(subject=claims["sub"], tenant=tenant, user=user)


def _set_groups(identity: Identity, claimed: set[Group]) -> None:
    """Groups that staff gave, and the claims never named, stay."""
    user = identity.user
    present = set(user.member_of.all())
    others = Group.objects.filter(
        pk__in=user.identities.exclude(pk=identity.pk).filter(groups__isnull=False).values("groups")
    )
    joined, left = claimed - present, (set(identity.groups.all()) & present) - claimed - set(others)
    identity.groups.set(claimed)
    if joined or left:
        user.member_of.add(*joined)
        user.member_of.remove(*left)
        names = {"joined": sorted(map(str, joined)), "left": sorted(map(str, left))}
        audit.record(user, "user.regrouped", user, tenant_id=None, provider=identity.provider.name, **names)
