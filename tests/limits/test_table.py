"""The table, the code and the trials agree."""

import pkgutil
import re
from importlib import import_module

import pytest

import tests.limits
from chatapp.core import limits
from tests.limits import reused, table
from tests.support.server import ROOT

for _module in pkgutil.iter_modules(tests.limits.__path__):
    if _module.name.startswith("test_"):
        import_module(f"tests.limits.{_module.name}")


def test_every_row_has_a_trial_and_every_trial_one_row():
    assert sorted(row.name for row in table.rows()) == sorted(table.SOURCES)


def test_every_value_is_the_codes():
    def agrees(row):
        stated, values = row.stated, row.values
        return len(stated) == len(values) and all(map(set.__contains__, stated, values))

    assert [(row.name, row.value, row.values) for row in table.rows() if not agrees(row)] == []


def test_every_shared_limit_has_a_row():
    constants = {name for name, value in vars(limits).items() if name.isupper() and isinstance(value, int)}
    sources = {source for each in table.SOURCES.values() for source in each}
    assert {name for name in constants if f"core.limits.{name}" not in sources} == set()


def test_every_setting_exists():
    code = "".join(path.read_text() for path in (ROOT / "chatapp").rglob("*.py"))
    names = {name for row in table.rows() for name in re.findall(r"`([\w-]+)`", row.setting)}
    assert {name for name in names if not re.search(rf"(?<!\w){name}\b", code)} == set()
    assert all(row.setting and row.error for row in table.rows())


def test_a_row_is_marked_if_its_trial_is_not_the_servers():
    marked = {row.name: row.value[-1] for row in table.rows() if row.value[-1] in "†‡"}
    assert marked == {name: mark for name, (mark, _) in reused.TRIALS.items()}


@pytest.mark.parametrize("test", sorted(reused.TESTS))
def test_a_reused_test_exists(test):
    path, name = test.split("::")
    assert f"def {name}(" in (ROOT / path).read_text()
