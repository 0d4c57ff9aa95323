"""The command and the worker, as real processes."""

import asyncio
import os
import pty
import signal
import subprocess
import termios
import threading
from contextlib import closing, suppress
from functools import partial

import aiohttp
import psutil
import pytest

from tests.support import sockets
from tests.support.documents import files_in, folder_of
from tests.support.indexed import ScriptedEmbeddings

LONG = "".join(f"Line {number} of a long log.\n" for number in range(36_000))


@pytest.fixture
def embeddings():
    with closing(ScriptedEmbeddings()) as server:
        server.variables = {"CHATAPP_EMBEDDING_BASE_URL": server.url, "CHATAPP_EMBEDDING_MODEL": "scripted"}
        yield server


def hold(embeddings):
    """Events for when it has been asked, and for letting it answer."""
    asked, go_on = threading.Event(), threading.Event()
    embeddings.respond = lambda body: asked.set() or (go_on.wait(100) and None)
    return asked, go_on


async def until(ask):
    async with asyncio.timeout(90):
        while not (answer := await ask()):  # noqa: ASYNC110 - another process has no event to wait on.
            await asyncio.sleep(0.02)
    return answer


async def ended(processes):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    await until(lambda: asyncio.to_thread(lambda: not any(map(is_alive, processes))))


class Remote:
    """One collection of a real server."""

    def __init__(self, site, token, collection_id=""):
        self.site, self.token, self.id = site, token, collection_id

    async def call(self, method, path="", **options):
        url = f"{self.site.url}/api/v1/collections/{self.id}/{path}".rstrip("/")
        async with aiohttp.request(method, url, headers=sockets.bearer(self.token), **options) as response:
            return await response.json()

    async def upload(self, name, text):
        form = aiohttp.FormData()
        form.add_field("file", text.encode(), filename=name)
        return f"documents/{(await self.call('POST', 'documents', data=form))['items'][0]['id']}"

    async def reaches(self, document, state):
        async def is_there():
            return (await self.call("GET", document))["state"] == state

        await until(is_there)


def test_a_folder_goes_in_with_its_bad_files_named_and_is_then_refreshed(install, tmp_path, embeddings):
    texts = {"leave.md": "Holiday.", "it/laptop.txt": "Laptop.", "torn.pdf": "%PDF\0\1", "a.zip": "PK"}
    docs = folder_of(tmp_path / "docs", texts)
    site, command = (
        install(**embeddings.variables),
        ["ingest", docs, "--collection", "hr", "--tenant", "acme"],
    )
    first = site.run(*command, check=False)
    assert (first.returncode, "hr: 2 new, 2 failed." in first.stdout) == (1, True), first.stderr
    assert [line.partition(": ")[0] for line in first.stderr.splitlines()[:2]] == [
        f"{docs}/a.zip",
        f"{docs}/torn.pdf",
    ]
    assert "--agent assistant" in first.stdout
    assert len(embeddings.texts) == 2

    for name in ("torn.pdf", "a.zip", "leave.md"):
        (docs / name).unlink()
    second = site.run(*command, "--prune", "--agent", "assistant")
    assert (second.stdout.splitlines()[-1], second.stderr) == ("hr: 1 unchanged, 2 pruned.", "")
    assert (len(embeddings.texts), len(files_in(tmp_path / "data" / "uploads"))) == (2, 1)

    mistyped = site.run(*command, "--agent", "nobody", check=False)
    assert (mistyped.returncode, "no agent named 'nobody'" in mistyped.stderr) == (1, True)


def test_a_folders_pictures_are_named_but_are_no_failure_unless_asked_for(install, tmp_path):
    texts = {"a.md": "A", "img/Logo.PNG": "x", "~$a.docx": "x", "Thumbs.db": "\0", "__MACOSX/a.md": "\0"}
    site, docs = install(), folder_of(tmp_path / "docs", texts)
    whole = site.run("ingest", docs, "--collection", "c")
    assert "c: 1 new, 1 skipped." in whole.stdout
    assert [line.partition(": ")[0] for line in whole.stderr.splitlines()] == [f"{docs}/img/Logo.PNG"]
    assert site.run("ingest", docs / "img/Logo.PNG", "--collection", "c", check=False).returncode == 1


def test_a_terminal_gets_a_bar_and_is_told_when_full_text_serves_alone(install, tmp_path):
    site, (screen, terminal) = install(), pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command = [*site.program, "ingest", folder_of(tmp_path / "docs", {"a.md": "A"}), "--collection", "c"]
    shown = b""
    with subprocess.Popen(command, env=site.env, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        with suppress(OSError):  # How Linux ends a terminal.
            while block := os.read(screen, 4096):
                shown += block
    os.close(screen)
    assert process.returncode == 0
    assert all(words in shown.decode() for words in ("Text      100% |", "Full text serves alone."))


async def test_ctrl_c_is_clean_and_the_next_run_goes_on(install, tmp_path, embeddings):
    site, (asked, go_on) = install(**embeddings.variables), hold(embeddings)
    command = ["ingest", folder_of(tmp_path / "docs", {"a.md": "A"}), "--collection", "c"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A shell's background jobs ignore it.
    process = await asyncio.create_subprocess_exec(
        *site.program, *command, env=site.env, stderr=subprocess.PIPE, preexec_fn=heed
    )
    assert await asyncio.to_thread(asked.wait, 90)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT)
    assert (await process.communicate())[1] == b"Interrupted. Run it again to go on from here.\n"
    assert process.returncode == 130
    await ended(children)
    go_on.set()
    assert "c: 1 unchanged." in site.run(*command).stdout
    assert len(embeddings.requests) == 2


async def test_reading_survives_kill_9_of_the_worker_and_of_the_server(install):
    with install() as site:
        remote = Remote(site, site.add_user("owner"))
        site.start()
        remote.id = (await remote.call("POST", json={"name": "logs"}))["id"]
        document = await remote.upload("long.log", LONG)
        await remote.reaches(document, "reading")
        [worker] = psutil.Process(site.process.pid).children()
        assert worker.nice() > os.nice(0)
        worker.kill()
        await remote.reaches(document, "ready")
        assert (await remote.call("GET", document))["lines"] == 36_000

        await remote.upload("long.log", LONG.upper())
        await remote.reaches(document, "reading")
        children = psutil.Process(site.process.pid).children(recursive=True)
        site.process.kill()
        await ended(children)
        site.kill()
        site.start()
        await remote.reaches(document, "ready")
        pages = [
            await remote.call("GET", f"{document}/text?line={n}&lines=9000") for n in range(1, 36_000, 9_000)
        ]
        assert "".join(page["text"] for page in pages) == LONG.upper()


async def test_a_server_takes_over_from_a_killed_command_and_reads_uploads_while_it_embeds(
    install, tmp_path, embeddings
):
    asked, go_on = hold(embeddings)
    with install(**embeddings.variables) as site:
        remote = Remote(site, site.add_user("chief", "--staff"))
        site.start()
        command = ["ingest", folder_of(tmp_path / "docs", {"a.md": "Holiday."}), "--collection", "c"]
        process = await asyncio.create_subprocess_exec(*site.program, *command, env=site.env)
        assert await asyncio.to_thread(asked.wait, 90)
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        await process.wait()
        await ended(children)

        remote.id = (await remote.call("GET"))["items"][0]["id"]
        document = await remote.upload("b.md", "Salary.")
        await remote.reaches(document, "embedding")
        go_on.set()
        await remote.reaches(document, "ready")
        found = await remote.call("GET", "search?q=vacation&limit=1")
        assert ([hit["path"] for hit in found["items"]], found["note"]) == (["a.md"], None)
