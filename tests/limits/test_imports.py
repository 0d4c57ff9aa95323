"""Importing chats, and the sizes that an operator can set."""

import io
import json
import select
import socket
import zipfile
from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.utils import timezone

from chatapp import models
from chatapp.porting.importing import items
from chatapp.server import bodies
from tests.limits.door import Door
from tests.limits.server import PATIENCE, CappedServer, until
from tests.limits.table import case, trial, trials
from tests.porting.samples import as_bytes, talk, zipped
from tests.support.server import Installation

MIB = 2**20


def upload(content):
    return {"files": {"file": ("export", as_bytes(content))}}


def imported(door, content):
    key = door.ok("POST", "imports", **upload(content))["id"]
    until(door.user.imports.filter(pk=key, finished_at__isnull=False).exists)
    return door.ok("GET", f"imports/{key}")


def begin(door, stated, sent):
    line = socket.create_connection(("127.0.0.1", door.server.port), PATIENCE)
    line.sendall(
        b"POST /api/v1/imports HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % stated
        + bytes(sent)
    )
    return line


def hears_early(row, line):
    error = json.loads(line.recv(MIB).partition(b"\r\n\r\n")[2])["error"]
    row.hears(error["message"], error["code"])


@trial("a file to import, in the page or the API", "core.limits.IMPORT_BYTES")
def test_an_import(door, row, most):
    with door.unchanged(), begin(door, most + bodies.BLOCK_BYTES + 1, 0) as line:
        hears_early(row, line)


@trial("uploads and imports that are arriving at once, in a process", "server.bodies.ARRIVING_BYTES")
def test_the_variables_and_what_arrives_at_once(row, tmp_path, model, django_db_blocker):
    """On a server whose variables make these limits small enough to fill."""
    sizes = {"CHATAPP_FILE_MB": "1", "CHATAPP_IMPORT_MB": "3", "CHATAPP_USER_STORAGE_MB": "2"}
    with CappedServer(tmp_path, model, **sizes) as server, django_db_blocker.unblock(), server.database():
        door = Door(server.start(), row)

        def attach(size):
            return door.api("POST", "attachments", files={"file": ("a.txt", b"x" * size)})

        assert "larger than 1 MB" in attach(MIB + 1).text
        assert [attach(MIB).status_code for _ in range(2)] == [201, 201]
        assert "attachments hold up to 2 MB" in attach(1).text
        assert "holds up to 3 MB" in door.api("POST", "imports", **upload(b"[]".ljust(3 * MIB + 1))).text
        door.ok("POST", "imports", **upload(b"[]".ljust(3 * MIB)))
        with ExitStack() as stack:
            lines = [stack.enter_context(begin(door, 3 * MIB + 1, size)) for size in [3 * MIB] * 4 + [MIB]]
            hears_early(row, select.select(lines, [], [], PATIENCE)[0][0])
        assert door.ask()["answer"] == "OK."


@pytest.mark.slow
def test_a_bad_size_is_refused_by_name(tmp_path):
    result = Installation(tmp_path / "data", empty=True, CHATAPP_FILE_MB="1GB").run(
        "adduser", "a", check=False
    )
    assert result.stderr == "chatapp: CHATAPP_FILE_MB must be a whole number above 0, not '1GB'.\n"


def claiming(size):
    """Its directory is all that is read of it."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("conversations.json", "[]")
        archive.getinfo("conversations.json").file_size = size
    return buffer.getvalue()


@trials(
    "content",
    case(
        "a ZIP's JSON and attachments, unpacked",
        ["porting.importing.parcel.UNPACKED_BYTES"],
        lambda n: claiming(n + 1),
    ),
    case(
        "a ZIP's directory",
        ["porting.importing.parcel.DIRECTORY_BYTES"],
        lambda n: zipped({f"{i:01978}": b"" for i in range(n // 2024 + 1)}),
    ),
)
def test_a_zip(door, most, content):
    door.refuses("POST", "imports", **upload(content(most)))


@trials(
    "value",
    case(
        "one conversation's JSON",
        ["porting.importing.items.CONVERSATION_CHARS"],
        lambda n: json.dumps(["x" * 1000] * ((n + 2 * items.BLOCK_BYTES) // 1004)).encode(),
    ),
    case(
        "its keys and values",
        ["porting.importing.items.CONVERSATION_TOKENS"],
        lambda n: b"[" + b"0," * (n + items.BLOCK_BYTES) + b"0]",
    ),
    case("its nesting", ["porting.importing.items.DEPTH"], lambda n: b"[" * (n + 1) + b"]" * (n + 1)),
)
def test_a_conversation(door, row, most, value):
    content = b'[{"title": "Odd", "x": %s}, %s]' % (value(most), as_bytes(talk("Good")))
    [problem] = imported(door, zipped({"conversations.json": content}))["report"]["problems"]
    row.hears(problem["reason"])
    assert door.user.conversations.get().title == "Good"


@trial(
    "another product's message; failures that a report names; a user's reports",
    "core.limits.MESSAGE_CHARS",
    "porting.report.NAMED_PROBLEMS",
    "porting.importing.jobs.KEPT",
)
def test_a_report(door, row):
    chars, named, kept = row.values
    models.Import.objects.bulk_create(
        models.Import(user=door.user, name="Old", state="failed", finished_at=timezone.now())
        for _ in range(kept)
    )
    report = imported(
        door, [talk("Long", "x" * (chars + 1)), *[{"title": "Odd", "mapping": 7}] * (named + 1)]
    )["report"]
    assert len(door.user.conversations.get().messages.get().content) == chars
    assert (len(report["problems"]), report["failed"], door.user.imports.count()) == (named, named + 1, kept)


@trial("a user's imports at once", 1)
def test_imports_at_once(door):
    lease = timezone.now() + timedelta(days=1)
    door.user.imports.create(name="First", state="running", lease_expires_at=lease)
    door.refuses("POST", "imports", **upload([talk("Second")]))
    door.user.imports.all().delete()
