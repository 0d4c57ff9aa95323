import re
import sqlite3
import subprocess
from contextlib import closing
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command, get_commands, load_command_class
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from chatapp.backups import taking, upgrades
from chatapp.core.errors import Unavailable
from chatapp.installation import schema
from chatapp.management import base
from tests.backups.installations import folder_of, patched, refusal, shell
from tests.support.server import DATABASE, Installation

SAYING = """
from django.db.migrations.executor import MigrationExecutor
def apply(self, state, migration, apply=MigrationExecutor.apply_migration, **options):
    print("applying", migration)
    return apply(self, state, migration, **options)
MigrationExecutor.apply_migration = apply"""


def test_the_names_alone_give_the_migrations_that_django_would_load(db):
    state = schema.state()
    assert state.applied == set(MigrationLoader(connection).graph.nodes)
    assert state.pending == state.unknown == set()


def test_a_start_with_nothing_to_migrate_loads_no_migration(db, monkeypatch):
    monkeypatch.setattr(MigrationLoader, "load_disk", lambda _: pytest.fail("Migrations were loaded"))
    base.Command().prepare()


@pytest.mark.timeout(300)
def test_processes_that_start_together_migrate_once_and_a_new_database_gets_no_backup(install):
    installation = install(empty=True)
    options = {"env": installation.env, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    commands = [["adduser", "ada"], ["adduser", "grace"], ["migrate", "-v0"]]
    started = [subprocess.Popen([*patched(SAYING), *command], **options) for command in commands]
    output = "".join(process.communicate()[0] for process in started)
    assert [process.returncode for process in started] == [0, 0, 0], output
    assert output.count("applying chatapp.0001_initial") == 1
    assert not (folder_of(installation) / "backups").exists()


def test_every_command_but_restore_refuses_a_newer_database(db):
    MigrationRecorder(connection).record_applied("chatapp", "9999_later")
    # The first are tried on a real process below. The rest need no database, or only report on it.
    apart = {"serve", "worker", "migrate", "restore", "translate", "frameschema", "doctor"}
    for name in {name for name, app in get_commands().items() if app == "chatapp"} - apart:
        with pytest.raises(Unavailable, match=r"newer than this chatapp.*chatapp\.9999_later"):
            load_command_class("chatapp", name).prepare()
    with pytest.raises(CommandError, match="newer than this chatapp"):
        call_command("migrate")


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_an_upgrade_of_sqlite_is_backed_up_first_and_the_older_program_can_go_back(tmp_path):
    installation = Installation(tmp_path / "data")
    installation.run("adduser", "ada")
    assert "To go back" in installation.run("migrate", "chatapp", "0005").stderr
    upgraded = installation.run("adduser", "grace")
    backup = re.search(
        r"To go back, install the earlier chatapp and run: chatapp restore (\S+)", upgraded.stderr
    )[1]
    assert "backup" not in upgraded.stdout

    with closing(sqlite3.connect(tmp_path / "data" / DATABASE)) as database, database:
        database.execute("INSERT INTO django_migrations VALUES (999, 'chatapp', '9999_later', '2030-01-01')")
    for command in (["serve", "--port", "0"], ["shell", "-c", "pass"]):
        assert "The database is newer than this chatapp" in refusal(installation, *command)
    installation.run("restore", backup)
    assert shell(installation, "from chatapp.models import User; print(*User.objects.all())") == "ada"


@pytest.fixture
def before_migrating(transactional_db, settings, tmp_path, monkeypatch):
    """Acts as if the database were about to leave that state. Returns the states that have a backup."""
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite is backed up before an upgrade")
    settings.DATA_DIR = tmp_path

    def back_up(number):
        state = SimpleNamespace(latest=f"{number:04}_some", applied=[])
        monkeypatch.setattr(upgrades, "schema", SimpleNamespace(state=lambda: state))
        upgrades._back_up(plan=["one"])
        return [int(path.name.split("-")[-2]) for path in sorted((tmp_path / "backups").iterdir())]

    return back_up


def test_three_states_are_kept_however_often_a_migration_fails(before_migrating):
    assert [before_migrating(number) for number in (1, 2, 3, 4, 4, 4)][-1] == [2, 3, 4]


def test_without_room_for_the_backup_nothing_is_migrated(before_migrating, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(taking, "_dump", fill_the_disk)
    with pytest.raises(Unavailable, match=r"No space left.*not migrated without it"):
        before_migrating(1)
