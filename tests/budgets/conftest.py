import pytest

from chatapp.budgets import caps
from tests.admin.conftest import root, staff, stranger  # noqa: F401
from tests.runs.conftest import cast  # noqa: F401


@pytest.fixture(autouse=True)
def no_model_has_refused_a_cap(monkeypatch):
    monkeypatch.setattr(caps, "takes_only_the_usual", set())
