import importlib
import sys

import pytest

from chatapp.core import http
from chatapp.tools import registry
from tests.support.site import Site


@pytest.fixture
def add_module(settings, tmp_path, monkeypatch):
    """Write a module and name it in CHATAPP_TOOL_MODULES."""
    monkeypatch.syspath_prepend(tmp_path)
    settings.TOOL_MODULES = []

    def add(name, source):
        (tmp_path / f"{name}.py").write_text(source)
        settings.TOOL_MODULES.append(name)
        importlib.invalidate_caches()
        registry.available.cache_clear()

    yield add
    for name in settings.TOOL_MODULES:
        sys.modules.pop(name, None)
    registry.available.cache_clear()


@pytest.fixture
async def site():
    server = Site()
    yield server
    server.close()
    await http.close_sessions()
