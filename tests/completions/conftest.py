import pytest

from tests.completions.calling import QUESTION, TOOLS, client_of
from tests.runs.cast import Cast
from tests.runs.test_client_tools import OSLO


@pytest.fixture
async def chat(served, api):
    """The owner's `chat.completions` of the official package."""
    async with client_of(api.token) as client:
        yield client.chat.completions


@pytest.fixture
def cast(owner, served):
    return Cast(owner.tenant, served)


@pytest.fixture
async def called(chat, served):
    served.reply(OSLO)
    return await chat.create(model="assistant", messages=QUESTION, tools=TOOLS)
