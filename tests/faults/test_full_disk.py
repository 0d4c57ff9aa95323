"""One server on SQLite, whose writes the system really refuses."""

import asyncio
import json
import secrets
import shutil
import sqlite3
from asyncio import to_thread
from contextlib import closing, contextmanager
from functools import partial

import aiohttp
import pytest
from playwright.async_api import expect

from chatapp.core import outages
from tests.browser.actions import answer, say
from tests.faults import disks
from tests.faults.flight import AGENTS, TOOLS, Flight
from tests.faults.pages import sign_in, signed_in_page
from tests.faults.watcher import eventually
from tests.support import sockets
from tests.support.model_server import ScriptedModel
from tests.support.server import DATABASE, Installation

pytestmark = pytest.mark.timeout(600)

LARGE_FILE = b"A line of text.\n" * 250_000


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """On a small disk of its own where mounting is allowed. Elsewhere, a limit on file sizes stands in."""
    model, disk = ScriptedModel(), tmp_path_factory.mktemp("full") / "disk"
    with (
        disks.small_disk(disk, 32) as mounted,
        Installation(disk / "data", model, CHATAPP_TOOL_MODULES=TOOLS, TMPDIR=str(disk)) as server,
    ):
        (agents := disk / "agents.yaml").write_text(AGENTS)
        server.token = server.add_user("owner", agents=agents)
        server.model, server.disk = model, disk if mounted else None
        yield server.start()
    model.close()


@pytest.fixture
def model(server):
    server.model.reset()
    return server.model


def sql(server, statement):
    with closing(sqlite3.connect(server.cwd / "data" / DATABASE, timeout=30)) as database:
        return database.execute(statement).fetchall()


@contextmanager
def no_room(server, *, by_limit):
    """Gives the error, and how to run a command under the same want."""
    if by_limit or not server.disk:
        with disks.no_file_may_grow(server.process.pid):
            yield outages.DISK_REFUSES, [shutil.which("prlimit"), "--fsize=0", *server.program]
    else:
        sql(server, "PRAGMA wal_checkpoint(TRUNCATE)")  # Or it would write over its old log for a while.
        with disks.filled(server.disk):
            yield outages.DISK_FULL, server.program


def upload(content, name="notes.txt"):
    form = aiohttp.FormData()
    form.add_field("file", content, filename=name)
    return form


async def refusals(server):
    """The message from each door of the API."""
    stored = sql(server, "SELECT id FROM chatapp_conversation")
    async with sockets.over_tcp(server.url, server.token) as socket:
        refusal = await socket.request("send", content="More.")
    assert refusal["code"] == "unavailable"
    found = {"websocket": refusal["message"]}
    chat = {"model": "assistant", "messages": [{"role": "user", "content": "More."}]}
    requests = {
        "REST": ("/api/v1/messages", {"json": {"content": "More."}}),
        "OpenAI": ("/v1/chat/completions", {"json": chat}),
        "small upload": ("/api/v1/attachments", {"data": upload(b"Some text.")}),
        "large upload": ("/api/v1/attachments", {"data": upload(LARGE_FILE)}),
    }
    async with aiohttp.ClientSession(server.url, headers=sockets.bearer(server.token)) as http:
        for door, (path, body) in requests.items():
            response = await http.post(path, **body)
            assert response.status == 503, door
            found[door] = (await response.json())["error"]["message"].removeprefix("notes.txt: ")
        listed = await (await http.get("/api/v1/conversations")).json()
    assert len(listed["items"]) == len(stored), "what is stored can be read, and nothing was half stored"
    return found


@pytest.mark.parametrize("by_limit", [False, True], ids=["no space", "file too large"])
async def test_every_door_names_the_cause_and_runs_wait_for_room(server, model, tmp_path, by_limit):
    if not (by_limit or server.disk):
        pytest.skip("Mounting a tmpfs is not allowed here. The limit on file sizes is tried instead.")
    flight = Flight(tmp_path, model, [server.url], server.token, lambda statement: sql(server, statement))
    try:
        await flight.take_off(2)
        asked = len(model.requests)
        with no_room(server, by_limit=by_limit) as (message, program):
            await to_thread(server.printed, "A write waits until the database takes it")
            found = await refusals(server)
            assert found == dict.fromkeys(found, message)
            command = await to_thread(server.run, "addtoken", "owner", check=False, program=program)
            assert (command.returncode, command.stdout) == (1, "")
            assert "full" in command.stderr
            assert "Traceback" not in command.stderr
            flight.release()  # An answer and a tool come to their ends, which cannot be stored yet.
            await asyncio.sleep(2)
            assert len(model.requests) <= asked + 1
            assert not any(run.watcher.task.done() for run in flight.runs)
        await flight.land()
    finally:
        await flight.abandon()

    assert [crashes for _, crashes in flight.attempts()] == [0, 0]
    assert len(model.requests) == asked + 1, "no answer was asked for twice"
    async with aiohttp.ClientSession(server.url, headers=sockets.bearer(server.token)) as http:
        assert (await http.post("/api/v1/attachments", data=upload(b"Some text."))).status == 201
    assert sql(server, "PRAGMA integrity_check") == [("ok",)]
    assert "Traceback" not in "".join(server.output)


async def test_a_document_and_an_import_that_find_too_little_room_wait_and_count_no_crash(server):
    """There is room for their files and for claiming them, but not for their text and its index."""
    text = secrets.token_hex(200_000).replace("a", " ")
    export = json.dumps([{"chat_messages": [{"sender": "human", "text": text}]}]).encode()
    async with aiohttp.ClientSession(server.url, headers=sockets.bearer(server.token)) as http:
        shelf = await (await http.post("/api/v1/collections", json={"name": "notes"})).json()
        for path, file, table, done in (
            ("/api/v1/imports", upload(export, "conversations.json"), "import", "done"),
            (f"/api/v1/collections/{shelf['id']}/documents", upload(text.encode()), "document", "ready"),
        ):
            sql(server, "PRAGMA wal_checkpoint(TRUNCATE)")
            with disks.no_file_may_grow(server.process.pid, beyond=len(export) + 10_000):
                assert (await http.post(path, data=file)).status == 202
                await to_thread(server.printed, "cannot use the database")
            ended = f"SELECT state, crashes FROM chatapp_{table} WHERE state IN ('{done}', 'failed')"
            assert await eventually(partial(sql, server, ended), f"the {table}") == [(done, 0)]


async def test_in_a_browser_the_message_is_kept_and_can_be_sent_when_there_is_room(server, model):
    async with signed_in_page(server.url) as page:
        await say(page, "Before.")
        await expect(page.locator(".run")).to_have_attribute("data-run-status", "completed")
        with no_room(server, by_limit=False) as (message, _):
            await page.reload()
            await expect(answer(page)).to_have_text("OK.")
            await say(page, "During.")
            await expect(page.get_by_text(message)).to_be_visible()
            await expect(page.locator("textarea[name=content]")).to_have_value("During.")

            elsewhere = await sign_in(page.context.browser, server.url)
            await expect(elsewhere.get_by_role("heading")).to_have_text(message)
        await page.press("textarea[name=content]", "Enter")
        await expect(page.locator(".run[data-run-status=completed]")).to_have_count(2)


def test_a_start_without_room_names_the_cause_and_harms_nothing(server):
    assert server.stop() == 0
    try:
        limited = [shutil.which("prlimit"), "--fsize=0", *server.program]
        refused = server.run("serve", "--port", "0", program=limited, check=False)
    finally:
        server.start()
    assert refused.returncode == 1
    assert outages.DISK_REFUSES in refused.stderr
    assert "Traceback" not in refused.stderr
