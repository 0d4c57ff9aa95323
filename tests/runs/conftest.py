import pytest

from chatapp.runs import runner
from tests.runs.cast import Cast


@pytest.fixture
def cast(api, model):
    return Cast(api.user.tenant, model)


@pytest.fixture
def quick_patrol(monkeypatch):
    """Name it before `socket`, which starts the runner."""
    monkeypatch.setattr(runner, "PATROL_SECONDS", 0.02)
