"""Fixtures for every test. With TEST_DATABASE=postgresql, those that use a database run on PostgreSQL."""

import re

import hypothesis
import pytest
from django.conf import settings as django_settings
from django.core.cache import cache

from chatapp import service
from chatapp.accounts import users
from chatapp.agents import defaults
from chatapp.engine import requests
from chatapp.models import Agent
from launcher.process import HOST
from tests.limits.reused import capped_if_a_trial  # noqa: F401
from tests.support import tools
from tests.support.api import Api
from tests.support.model_server import NAME, ScriptedModel
from tests.support.postgres import postgres
from tests.support.server import PASSWORD, Installation

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

STARTS_A_PROGRAM = {"install", "browser"}
SLOW = re.compile(
    r"browser|test_daphne|test_wheel|test_real_|test_builtin\.py|test_mcp_calls|test_documentation"
    r"|test_serve\.|_propert|admin/test_(bad_input|vendors|long_lists)|test_secrets"
)
ONCE = re.compile(r"tests/(faults|cluster)/")
"""They bring their own databases, so a second run on PostgreSQL would only repeat them."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if ONCE.match(item.nodeid) and not {"db", "transactional_db"} & set(item.fixturenames):
            item.add_marker("slow")
            continue
        if {"db", "transactional_db", "install"} & set(item.fixturenames) or item.get_closest_marker(
            "django_db"
        ):
            item.add_marker("database")
        generated = hypothesis.is_hypothesis_test(getattr(item, "function", None))
        if generated or STARTS_A_PROGRAM & set(item.fixturenames) or SLOW.search(item.nodeid):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def postgres_server():
    """None when the tests run on SQLite."""
    if not django_settings.ON_POSTGRESQL:
        yield None
        return
    with postgres() as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(postgres_server):
    if postgres_server:
        server = postgres_server.server
        django_settings.DATABASES["default"].update(HOST=HOST, PORT=server.port, PASSWORD=server.password)


@pytest.fixture
def model():
    server = ScriptedModel()
    yield server
    server.close()


@pytest.fixture
def owner(db):
    cache.clear()  # It counts sign-in attempts.
    return users.add("owner", defaults.tenant("default"), password=PASSWORD)


@pytest.fixture
def teammate(owner):
    return users.add("teammate", owner.tenant, password=PASSWORD)


@pytest.fixture
def outsider(db):
    """An administrator, but of another tenant."""
    return users.add("outsider", defaults.tenant("other"), password=PASSWORD, staff=True)


@pytest.fixture
def endpoint(settings, model, monkeypatch):
    """The scripted model as the default model, with the test tools on offer."""
    settings.MODEL_BASE_URL, settings.MODEL_NAME = model.url, NAME
    monkeypatch.setattr(requests, "RETRY_DELAYS", (0.01, 0.01, 0.01))
    with tools.offered(settings):
        yield model


@pytest.fixture
async def served(transactional_db, endpoint):
    """Runs are served in this process. Gives the scripted model."""
    service.start()
    yield endpoint
    await service.stop()


@pytest.fixture
def install(tmp_path, postgres_server):
    """Makes an `Installation` on a folder and database of its own. With `empty`, that is not migrated yet."""

    def make(*args, empty=False, **variables):
        if postgres_server and "CHATAPP_DATABASE_URL" not in variables:
            variables["CHATAPP_DATABASE_URL"] = postgres_server.new_database(migrated=not empty)
        return Installation(tmp_path / "data", *args, empty=empty, **variables)

    return make


@pytest.fixture
def api(owner, endpoint):
    """The owner's API. Their assistant has the test tools too."""
    Agent.objects.filter(tenant=owner.tenant).update(
        tools=["calculate", "current_time", "echo", "look", "pay"]
    )
    return Api(owner)


@pytest.fixture
async def socket(served, api):
    async with api.socket() as opened:
        yield opened


@pytest.fixture
def latch(tmp_path):
    return tools.Latch(tmp_path / "latch")


@pytest.fixture
def uploads(settings, tmp_path):
    """An empty folder as the storage."""
    settings.MEDIA_ROOT = tmp_path / "uploads"
    return settings.MEDIA_ROOT
