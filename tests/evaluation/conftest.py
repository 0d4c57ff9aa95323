import pytest

from chatapp.accounts import users
from chatapp.evaluation import background
from chatapp.models import CaseSet
from tests.admin.conftest import root, signed_in, staff, stranger  # noqa: F401


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(background, "IDLE_SECONDS", 0.02)
    monkeypatch.setattr(background, "BUSY_SECONDS", 0.02)


@pytest.fixture
def case_set(owner):
    return CaseSet.objects.create(tenant=owner.tenant, name="basics")


@pytest.fixture
def support(owner):
    return signed_in(users.add("helper", owner.tenant, role="support"))


@pytest.fixture
def analyst(owner):
    return signed_in(users.add("counter", owner.tenant, role="analyst"))
