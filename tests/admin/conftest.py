import pytest
from django.test import Client

from chatapp.accounts import users
from tests.support.server import PASSWORD


def signed_in(user):
    client = Client()
    client.force_login(user)
    client.user = user
    return client


@pytest.fixture
def staff(owner):
    """A browser of an administrator of the owner's tenant."""
    return signed_in(users.add("manager", owner.tenant, password=PASSWORD, staff=True))


@pytest.fixture
def root(owner):
    """A browser of the only superuser, who is in the owner's tenant too."""
    return signed_in(users.add("chief", owner.tenant, password=PASSWORD, superuser=True))


@pytest.fixture
def stranger(outsider):
    """A browser of another tenant's administrator."""
    return signed_in(outsider)


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """No test asks a real resolver: a name is public if it ends in .example."""
    monkeypatch.setattr(
        "chatapp.core.http._resolve", lambda host: ["8.8.8.8" if host.endswith(".example") else "127.0.0.1"]
    )
