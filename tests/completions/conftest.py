import pytest

from tests.completions.calling import client_of
from tests.runs.cast import Cast


@pytest.fixture
async def chat(served, api):
    """The owner's `chat.completions` of the official package."""
    async with client_of(api.token) as client:
        yield client.chat.completions


@pytest.fixture
def cast(owner, served):
    return Cast(owner.tenant, served)
