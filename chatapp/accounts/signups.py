"""Accounts that people make for themselves."""

from dataclasses import dataclass

from django.contrib.auth.hashers import make_password
from django.db import IntegrityError

from chatapp import audit
from chatapp.accounts import attempts, users
from chatapp.core.errors import Invalid, NotFound
from chatapp.models import Tenant, User
from chatapp.models.transactions import disconnected, writing

TRIES = attempts.Limit("tries at making an account, by address", 30, 600)
"""Each tells whether a name is taken."""
BY_ADDRESS = attempts.Limit("sign-ups by address", 5, 3600)
BY_TENANT = attempts.Limit("sign-ups by tenant", 200, 3600)


@dataclass(frozen=True)
class Newcomer:
    name: str
    password: str
    email: str = ""


def open_tenant(slug: str) -> Tenant:
    # Before the first user, an account would use up the link that makes the superuser.
    if not (User.objects.exists() and (tenant := Tenant.objects.filter(slug=slug, open_signup=True).first())):
        raise NotFound("You need an invitation to make an account here.")
    return tenant


def sign_up(tenant: Tenant, newcomer: Newcomer, address: str) -> User:
    attempts.take(BY_ADDRESS.of(address), BY_TENANT.of(tenant.pk))
    user = draft(tenant, newcomer)
    with writing():
        store(user)
        audit.record(user, "user.signed_up", user)
    return user


def draft(tenant: Tenant, newcomer: Newcomer) -> User:
    """Hashing is slow, so it comes before the transaction."""
    with disconnected():
        hashed = make_password(newcomer.password)
    name = User.normalize_username(newcomer.name)
    return User(username=name, tenant=tenant, email=newcomer.email, password=hashed)


def store(user: User) -> None:
    users.check_name(user.username)
    try:
        user.save()
    except IntegrityError:
        raise Invalid("Someone has just taken this name.") from None
