"""One real server for most tests. Those that stop theirs use `install`."""

import pytest

from chatapp.client import AsyncClient, Client
from tests.client.relay import Relay
from tests.support.model_server import ScriptedModel
from tests.support.server import PASSWORD, Installation

AGENTS = """
name: careful
tools: [calculate]
needs_approval: [calculate]
---
name: ada
description: Counts.
instructions: You are Ada.
tools: [calculate]
---
name: bob
---
name: team
kind: team
members: [ada]
---
name: council
kind: council
members: [ada, bob]
"""


@pytest.fixture(scope="package")
def _scripted():
    model = ScriptedModel()
    yield model
    model.close()


@pytest.fixture(scope="package")
def _site(tmp_path_factory, _scripted):
    folder = tmp_path_factory.mktemp("site")
    (agents := folder / "agents.yaml").write_text(AGENTS)
    with Installation(folder / "data", _scripted) as site:
        printed = site.run_together(
            ["adduser", "owner", "--password", PASSWORD],
            ["adduser", "outsider", "--password", PASSWORD, "--tenant", "other"],
            ["loadagents", agents],
            ["addtoken", "owner"],
            ["addtoken", "owner", "--service"],
            ["addtoken", "outsider"],
        )
        site.token, site.service_token, site.outsiders_token = printed.split()[-3:]
        yield site.start()


@pytest.fixture
def script(_scripted):
    """The shared server's model."""
    _scripted.reset()
    return _scripted


@pytest.fixture
def site(_site, script):
    return _site


@pytest.fixture
def relay(site):
    with Relay(site.port) as relay:
        yield relay


@pytest.fixture
def chat(site, relay):
    """The owner's client. It goes through the relay."""
    with Client(relay.url, site.token) as client:
        yield client


@pytest.fixture
async def async_chat(site, relay):
    async with AsyncClient(relay.url, site.token) as client:
        yield client


@pytest.fixture
def direct(site):
    """The owner's too, but not through the relay."""
    with Client(site.url, site.token) as client:
        yield client
