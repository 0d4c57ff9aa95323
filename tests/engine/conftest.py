from types import SimpleNamespace

import pytest

from chatapp.core.http import close_sessions
from chatapp.engine import clock, requests
from chatapp.providers.openai import Endpoint, OpenAIModel
from tests.engine.casting import Cast


@pytest.fixture
async def adapter(model, monkeypatch):
    """The scripted model, as the engine sees it."""
    monkeypatch.setattr(requests, "RETRY_DELAYS", (0.001, 0.002, 0.003))
    yield OpenAIModel(Endpoint(model.url, allow_private=True), "scripted")
    await close_sessions()


@pytest.fixture
def cast(adapter, model):
    return Cast(adapter, model)


@pytest.fixture
def now(monkeypatch):
    """The time that the engine's limits read. It moves only when the test says so."""
    fake = SimpleNamespace(seconds=0, monotonic=lambda: fake.seconds)
    monkeypatch.setattr(clock, "time", fake)
    return fake
