import os
import re
import sqlite3
from contextlib import closing

import pytest

from tests.backups.installations import FROZEN, files_of, folder_of, patched, refusal, rows_of, shell
from tests.support.documents import folder_of as write_folder
from tests.support.server import DATABASE, PASSWORD, Installation

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]

FROZEN_WORKS = f"""
import asyncio
from chatapp.conversations.search import hits
from chatapp.knowledge import files, fulltext
from chatapp.models import Document, Provider, User, Vector
ada, document = User.objects.get(username="ada"), Document.objects.get(path="pay.md")
assert ada.check_password({PASSWORD!r})
assert hits.find(ada, "zebra").items
assert fulltext.match([document.collection_id], "pension", 5).coverages
assert [len(vector.numbers) for vector in Vector.objects.all()] == [5, 5]
assert files.open(document.file).read() == b"A pension."
print(Provider.objects.get(name="Vendor").api_key)"""
AFTER_LOADING = """
import errno, os, signal
from chatapp.backups import secrets
def mishap(files):
    {}
secrets.adopt = mishap"""


@pytest.fixture
def used(install, tmp_path):
    """Stopped, with a user, an upload and a translation of its own."""
    notes = write_folder(tmp_path / "notes", {"own.md": "Mine"})
    installation = install()
    installation.run_together(["adduser", "grace"], ["ingest", notes, "--collection", "notes"], ["rotatekey"])
    write_folder(folder_of(installation), {"locale/fr/LC_MESSAGES/django.po": "# Traduction"})
    return installation


def test_a_backup_from_an_older_chatapp_restores_into_an_empty_folder_and_is_migrated(install):
    installation = install(empty=True)
    restored = installation.run("restore", FROZEN)
    assert "Migrating it" in restored.stdout
    assert not restored.stderr
    assert not (folder_of(installation) / "backups").exists()
    assert (
        installation.run_together(["migrate", "--check"], ["shell", "-v0", "-c", FROZEN_WORKS])
        == "sk-stored\n"
    )


def test_what_a_restore_replaces_is_kept_and_restores_again(used):
    rows, files = rows_of(used), files_of(used)
    kept = re.search(r"To undo: chatapp restore (\S+)", used.run("restore", FROZEN).stdout)[1]
    assert shell(used, FROZEN_WORKS) == "sk-stored"
    assert not set(files.values()) & set(files_of(used).values())

    assert "To undo" not in used.run("restore", kept, "--discard").stdout
    assert rows_of(used) == rows
    assert {
        name: content for name, content in files_of(used).items() if "before-restore" not in name
    } == files


def test_a_restore_that_fails_changes_nothing(used, tmp_path):
    rows, files = rows_of(used), files_of(used)
    (cut := tmp_path / "cut.zip").write_bytes(FROZEN.read_bytes()[:-1])
    assert "damaged or cut short" in refusal(used, "restore", cut)
    for mishap, cause in [
        ("signal.raise_signal(signal.SIGINT)", "Interrupted."),
        ("raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))", "No space left on device."),
    ]:
        program = patched(AFTER_LOADING.format(mishap))
        assert f"{cause} Nothing was changed." in refusal(used, "restore", FROZEN, program=program)
    assert (rows_of(used), files_of(used)) == (rows, files)


def test_a_restore_under_another_secret_says_so_and_keeps_what_it_can(tmp_path):
    first = Installation(tmp_path / "first", empty=True, CHATAPP_SECRET_KEY="one")
    assert "CHATAPP_SECRET_KEY differs from the generated secret" in first.run("restore", FROZEN).stderr
    assert shell(first, FROZEN_WORKS) == "sk-stored"
    assert not {"secret.key", "encryption.keys"} & set(files_of(first))
    assert "does not hold CHATAPP_SECRET_KEY" in first.run("backup", tmp_path / "one.zip").stdout

    second = Installation(tmp_path / "second", empty=True, CHATAPP_SECRET_KEY="two")
    warnings = second.run("restore", tmp_path / "one.zip").stderr
    assert "made under a CHATAPP_SECRET_KEY that differs" in warnings
    assert "No key here opens 1 stored secret" in warnings
    second.env["CHATAPP_SECRET_KEY"] = "one"
    assert shell(second, FROZEN_WORKS) == "sk-stored"


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can write into another's folder.")
def test_all_that_a_restore_under_sudo_makes_belongs_to_the_folders_owner(tmp_path):
    (folder := tmp_path / "data").mkdir()
    os.chown(folder, 4321, 4321)
    Installation(folder, empty=True).run("restore", FROZEN)
    assert [path.name for path in folder.rglob("*") if path.stat().st_uid != 4321] == []


def test_a_damaged_sqlite_database_is_replaced_and_kept_as_it_was(tmp_path):
    installation = Installation(tmp_path / "data")
    with closing(sqlite3.connect(database := tmp_path / "data" / DATABASE)) as other:
        other.execute("SELECT * FROM chatapp_user")
        assert "has the database open" in refusal(installation, "restore", FROZEN)

    database.write_bytes(torn := b"torn" + database.read_bytes()[4:])
    secret = files_of(installation)["secret.key"]
    assert "The files that it replaced are kept" in installation.run("restore", FROZEN).stdout
    [kept] = (tmp_path / "data" / "backups").iterdir()
    assert ((kept / DATABASE).read_bytes(), (kept / "secret.key").read_bytes()) == (torn, secret)
    assert shell(installation, FROZEN_WORKS) == "sk-stored"
