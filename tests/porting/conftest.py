import pytest

from tests.runs.cast import Cast


@pytest.fixture(autouse=True)
def _storage(uploads):
    pass


@pytest.fixture
def cast(served, owner):
    return Cast(owner.tenant, served)
