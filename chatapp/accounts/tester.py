"""The account that a tenant's evaluations run as.

It is an ordinary member, so a test reads no one's own documents and spends no one's own budget. Nobody can
act as it: an end user has no password and no token, and its ID is one that `X-User-Id` cannot spell.
"""

from uuid import uuid4

from django.contrib.auth.hashers import make_password

from chatapp.models import User

EXTERNAL_ID = "«evaluations»"


def of(tenant_id: int) -> User:
    """Created on first use."""
    defaults = {"username": f"evaluations-{uuid4().hex}", "password": make_password(None)}
    return User.objects.get_or_create(tenant_id=tenant_id, external_id=EXTERNAL_ID, defaults=defaults)[0]


def is_tester(user: User) -> bool:
    return user.external_id == EXTERNAL_ID
