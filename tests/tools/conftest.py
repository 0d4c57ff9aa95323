import configparser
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
def add_package(tmp_path, monkeypatch):
    """Lay out a module and its entry points as an installer does."""
    monkeypatch.syspath_prepend(tmp_path)
    names = []

    def add(name, source, entry_points):
        (tmp_path / f"{name}.py").write_text(source)
        info = tmp_path / f"{name}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        groups = configparser.ConfigParser()
        groups.read_dict(entry_points)
        with (info / "entry_points.txt").open("w") as file:
            groups.write(file)
        names.append(name)
        importlib.invalidate_caches()
        registry.available.cache_clear()

    yield add
    for name in names:
        sys.modules.pop(name, None)
    registry.available.cache_clear()


@pytest.fixture
async def site():
    server = Site()
    yield server
    server.close()
    await http.close_sessions()
