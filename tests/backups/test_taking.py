import errno
import io
import json
import os
import signal
import threading
import zipfile

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection

from chatapp.backups import archive, postgresql, tables, taking
from chatapp.backups import uploads as packing
from chatapp.knowledge import collections, documents
from chatapp.models import Document, Group, Provider
from tests.support.documents import add, drain, files_in


@pytest.fixture
def backup(transactional_db, owner, uploads, tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "backup.zip"


def take(path):
    """Returns its warnings."""
    call_command("backup", path, stdout=io.StringIO(), stderr=(warnings := io.StringIO()))
    return warnings.getvalue()


def manifest_of(path):
    with archive.verified(path) as (_, manifest):
        return manifest


def elsewhere(work):
    """On a connection of its own, and without waiting for this one."""

    def run():
        work()
        connection.close()
        done.set()

    done = threading.Event()
    threading.Thread(target=run).start()
    assert done.wait(15)


def test_every_column_of_every_model_is_in_a_backup(backup):
    take(backup)
    held = {table.name: set(table.columns) for table in manifest_of(backup).tables}
    for model in apps.get_models(include_auto_created=True):
        if (name := model._meta.db_table) not in tables.BOOKKEEPING:
            assert held.pop(name, None) == {field.column for field in model._meta.concrete_fields} or (
                model._meta.proxy
            ), name
    assert held.keys() == {"chatapp_entry", "chatapp_fulltext"}


def test_every_table_is_in_a_backup_or_known_to_be_left_out(backup):
    left_out = set(connection.introspection.table_names()) - set(tables.names()) - set(tables.BOOKKEEPING)
    assert not {name for name in left_out if not name.startswith("procrastinate_")} - {
        f"chatapp_{index}{inner}"
        for index in ("fulltext", "entry_terms")
        for inner in ("", "_config", "_content", "_data", "_docsize", "_idx")
    }


def test_every_type_of_column_has_a_form_for_both_databases(backup):
    if connection.vendor == "postgresql":
        types = tables.run(
            "SELECT udt_name FROM information_schema.columns WHERE table_name = ANY(%s)", [tables.names()]
        )
        assert {kind for (kind,) in types} <= {*postgresql._FORMS, "numeric", "tsvector"}
    else:
        types = [
            row
            for name in tables.names()
            for row in tables.run(f"SELECT type FROM pragma_table_info('{name}')")
        ]
        known = {"", "integer", "bigint", "smallint", "bool", "real", "decimal", "text", "varchar", "char"}
        assert {kind.lower().replace("(", " ").partition(" ")[0] for (kind,) in types} <= {
            *known,
            *("date", "datetime", "blob"),
        }


def test_a_backup_is_private_and_replaces_an_earlier_one_but_no_other_file(backup):
    take(backup)
    first = manifest_of(backup).created_at
    take(backup)
    assert manifest_of(backup).created_at > first
    assert (backup.stat().st_mode & 0o777, files_in(backup.parent)) == (0o600, [backup])

    backup.write_text("My thesis")
    for path, cause in [
        (backup, "exists and is not a backup"),
        (backup.parent, "exists and is not a backup"),
        (backup.parent / "no" / "such.zip", "was not written: No such file"),
    ]:
        with pytest.raises(CommandError, match=cause):
            take(path)
    assert backup.read_text() == "My thesis"


def test_a_backup_is_not_replaced_if_it_is_read_only_or_by_one_of_an_empty_installation(backup, owner):
    take(backup)
    earlier = backup.read_bytes()
    backup.chmod(0o400)
    with pytest.raises(CommandError, match="is read-only"):
        take(backup)
    backup.chmod(0o600)
    owner.delete()
    with pytest.raises(CommandError, match=r"holds 1 user.*has no users"):
        take(backup)
    assert (backup.read_bytes(), files_in(backup.parent)) == (earlier, [backup])


def test_the_sqlite_file_that_a_move_has_left_does_not_replace_a_backup_from_postgresql(backup):
    take(backup)
    earlier = manifest_of(backup)
    with zipfile.ZipFile(backup, "w") as packed:
        packed.writestr("chatapp-backup", "1")
        packed.writestr(
            "manifest.json", earlier.model_copy(update={"database": "postgresql"}).model_dump_json()
        )
    if connection.vendor == "sqlite":
        with pytest.raises(CommandError, match="that backup is from PostgreSQL"):
            take(backup)
    else:
        take(backup)
        assert manifest_of(backup).created_at > earlier.created_at


def test_a_name_that_begins_with_a_tilde_is_a_name_and_a_loop_of_links_is_no_crash(backup, monkeypatch):
    monkeypatch.chdir(backup.parent)
    take("~chat.zip")
    assert manifest_of(backup.parent / "~chat.zip").count("user") == 1
    backup.symlink_to(backup)
    with pytest.raises(CommandError, match="was not written"):
        take(backup / "inside.zip")


def test_a_writer_does_not_wait_and_what_it_writes_meanwhile_is_left_out(backup, owner, monkeypatch):
    def dump_after_a_write(packed, source, name, dump=taking._dump):
        if name == "chatapp_agent":
            elsewhere(lambda: Group.objects.create(tenant=owner.tenant, name="late").members.add(owner))
        return dump(packed, source, name)

    monkeypatch.setattr(taking, "_dump", dump_after_a_write)
    take(backup)
    rows = {table.name: table.rows for table in manifest_of(backup).tables}
    assert (rows["chatapp_group"], rows["chatapp_group_members"], Group.objects.count()) == (0, 0, 1)


def test_a_document_that_is_deleted_meanwhile_is_left_out_whole(backup, owner, monkeypatch):
    handbook = collections.shared(owner.tenant_id, "handbook")
    kept, going = add(handbook, "kept.md", "Stays"), add(handbook, "going.md", "Goes")

    def pack_after_a_deletion(packed, name, pack=packing.pack):
        if name == going.file:
            elsewhere(lambda: documents.remove(Document.objects.get(pk=going.pk)))
        return pack(packed, name)

    monkeypatch.setattr(packing, "pack", pack_after_a_deletion)
    assert not take(backup)
    manifest = manifest_of(backup)
    assert manifest.uploads == [kept.file]
    assert [table.rows for table in manifest.tables if table.name == "chatapp_document"] == [1]


def test_an_upload_that_is_lost_and_a_secret_that_no_key_opens_are_warned_of(backup, owner, uploads):
    lost = add(collections.shared(owner.tenant_id, "handbook"), "lost.md", "Gone")
    drain()
    (uploads / lost.file).unlink()
    Provider.objects.create(name="Vendor", encrypted_api_key="under another key")
    warnings = take(backup)
    assert f"lacks 1 upload, such as {lost.file}" in warnings
    assert "do not open 1 stored secret" in warnings


def test_a_secret_from_the_environment_is_in_no_backup(backup, settings):
    take(backup)
    assert "secret.key" in manifest_of(backup).folder
    settings.SECRET_KEY, settings.SECRET_KEY_IS_GENERATED = "from the environment", False
    take(backup)
    with zipfile.ZipFile(backup) as packed:
        assert "secret.key" not in json.loads(packed.read("manifest.json"))["folder"]
        assert not any(b"from the environment" in packed.read(name) for name in packed.namelist())


def fill_the_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (fill_the_disk, "was not written: No space left on device"),
        (lambda: signal.raise_signal(signal.SIGINT), "Interrupted. No backup was written"),
        (lambda: signal.raise_signal(signal.SIGTERM), "Interrupted. No backup was written"),
    ],
)
def test_a_backup_that_fails_midway_leaves_the_earlier_one_and_nothing_else(
    backup, monkeypatch, mishap, cause
):
    take(backup)
    earlier = backup.read_bytes()

    def dumps(row, dump=taking.orjson.dumps, **options):
        if "owner" in row:
            mishap()
        return dump(row, **options)

    with monkeypatch.context() as patch:
        patch.setattr(taking.orjson, "dumps", dumps)
        with pytest.raises(CommandError, match=cause):
            take(backup)
    assert (backup.read_bytes(), files_in(backup.parent)) == (earlier, [backup])
