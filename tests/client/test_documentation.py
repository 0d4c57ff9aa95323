"""The examples of docs/integrating.md and docs/python-client.md, run as a reader would run them."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from chatapp import client
from chatapp.client.options import SendOptions
from chatapp.client.terminal import options
from chatapp.client.terminal.chat import Status
from tests.client.conftest import AGENTS
from tests.support.chromium import chromium
from tests.support.model_server import Call, ScriptedModel
from tests.support.needs import missing
from tests.support.server import ROOT, Installation

GUIDE = (ROOT / "docs" / "integrating.md").read_text("utf-8")
REFERENCE = (ROOT / "docs" / "python-client.md").read_text("utf-8")
REPLIES = {
    "What is 6 times 7?": [Call("calculate", expression="6 * 7")],
    "42": ["It is ", "42."],
    "And twice that?": ["84."],
    "How many bolts are left?": [Call("stock", part="bolt")],
    "120": ["There are 120."],
    "Summarise\n\nBuy bolts.\n": ["Bolts."],
}


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page, re.DOTALL)


class Reader:
    """Has a shell, in which the guide's first example has been run."""

    def __init__(self, site):
        self.site = site
        self.env = site.env | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        self.env |= {"CHATAPP_URL": site.url, "no_proxy": "*"}
        self.token = self.shell(blocks(GUIDE, "sh")[0] + 'echo "$CHATAPP_TOKEN"').split()[-1]
        self.env["CHATAPP_TOKEN"] = self.token

    def adapted(self, example):
        example = example.replace("127.0.0.1:8000", f"127.0.0.1:{self.site.port}")
        assert not re.search(r":8000\b", example)
        return example

    def shell(self, example):
        if "curl " in example and not shutil.which("curl"):
            missing("curl is not on PATH")
        return self._run("sh", "-ec", self.adapted(example)).stdout

    def python(self, example):
        done = self._run(sys.executable, "-W", "default", "-c", self.adapted(example))
        assert done.stderr == ""
        return done.stdout

    def _run(self, *command):
        done = subprocess.run(
            command, env=self.env, cwd=self.site.cwd, input="", capture_output=True, text=True, timeout=90
        )
        assert done.returncode == 0, done.stderr
        return done


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    model, folder = ScriptedModel(), tmp_path_factory.mktemp("reader")
    model.respond = lambda body: REPLIES.get(body["messages"][-1]["content"], ["No."])
    (agents := folder / "agents.yaml").write_text(AGENTS)
    with Installation(folder / "data", model, CHATAPP_MODEL="my-model") as site:
        site.start().run("loadagents", agents)
        yield Reader(site)
    model.close()


def test_curl_streams_an_answer(reader):
    *chunks, last = re.findall(r"^data: (.*)", reader.shell(blocks(GUIDE, "sh")[1]), re.MULTILINE)
    deltas = [choice["delta"] for chunk in chunks for choice in json.loads(chunk)["choices"]]
    assert ("".join(delta.get("content") or "" for delta in deltas), last) == ("It is 42.", "[DONE]")


def test_curl_waits_for_a_turn(reader):
    [example] = blocks(GUIDE, "sh")[2:]
    turn = json.loads(reader.shell(example))
    assert (turn["answer"], turn["tool_calls"][0]["content"]) == ("It is 42.", "42")


def test_python_streams_an_answer(reader):
    [example] = blocks(GUIDE, "python")
    assert reader.python(example) == "It is 42."


async def test_a_page_of_another_origin_streams_an_answer_and_once_listed_fetches_one(reader):
    by_socket, by_fetch = blocks(GUIDE, "js")

    async def serve(request):
        example = reader.adapted(by_fetch if "fetch" in request.path else by_socket)
        script = example.replace("TOKEN", request.query.get("token", reader.token))
        return web.Response(text=f'<body><script type="module">{script}</script>', content_type="text/html")

    async with RawTestServer(serve) as own, chromium() as browser:
        origin, page = f"http://127.0.0.1:{own.port}", await browser.new_page()
        await page.goto(f"{origin}/socket")
        await page.wait_for_function("document.body.innerText === 'It is 42.'")
        async with page.expect_console_message(lambda message: "token is unknown" in message.text):
            await page.goto(f"{origin}/socket?token=wrong")

        async with page.expect_event("pageerror"):
            await page.goto(f"{origin}/fetch")
        listing = f"Tenant.objects.get().allowed_origins.create(origin={origin!r})"
        reader.site.run("shell", "-c", listing)
        await page.reload()
        await page.wait_for_function("document.body.innerText === 'It is 42.'")


def test_the_references_examples_print_what_is_shown(reader):
    assert reader.python("\n".join(blocks(REFERENCE, "python"))) == "".join(blocks(REFERENCE, "text"))


def test_the_examples_of_ask_work(reader):
    (reader.site.cwd / "notes.txt").write_text("Buy bolts.\n")
    [example] = blocks(REFERENCE, "sh")
    assert reader.shell(example) == "It is 42.\nNo.\n"
    assert (reader.site.cwd / "summary.txt").read_text() == "Bolts.\n"


def test_the_reference_names_every_method_option_error_and_status():
    names = [name for kind in (client.Client, client.Run) for name in vars(kind) if not name.startswith("_")]
    names += [*inspect.signature(client.AsyncClient).parameters, *SendOptions.__annotations__]
    names += [kind.__name__ for kind in client.ChatError.__subclasses__()]
    names += [f"--{name}" for name in options.Options.__annotations__ if name != "prompt"]
    assert [name for name in names if not re.search(f"`{name}[`(]", REFERENCE)] == []
    assert [status for status in Status if f"| {status} |" not in REFERENCE] == []


def test_the_guide_reaches_a_streamed_answer_on_one_screen():
    assert GUIDE.partition("\n## ")[0].count("\n") <= 45
