import pytest


@pytest.fixture(autouse=True)
def _own_storage(uploads):
    pass
