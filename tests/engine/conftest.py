import pytest

from chatapp.core.http import close_sessions
from chatapp.engine import requests
from chatapp.providers.openai import Endpoint, OpenAIModel


@pytest.fixture
async def adapter(model, monkeypatch):
    """The scripted model, as the engine sees it."""
    monkeypatch.setattr(requests, "RETRY_DELAYS", (0.001, 0.002, 0.003))
    yield OpenAIModel(Endpoint(model.url, allow_private=True), "scripted")
    await close_sessions()
