"""The built-in model with its real child process. Most tests run a tiny model that only says "a"."""

import asyncio
import http.client
import json
import os
import signal
import subprocess
import sys
from contextlib import closing, suppress

import gguf
import psutil
import pytest

from chatapp.core.http import close_sessions
from chatapp.engine.messages import ToolMessage, UserMessage
from chatapp.engine.model import Call, ModelError, Parameters, Reply, Request, Text
from chatapp.providers.builtin import BuiltinModel, Status, supervisor
from chatapp.providers.builtin.child.convert import convert
from chatapp.providers.builtin.sources import FALLBACK, PREFERRED, PREFERRED_FILE
from chatapp.tools.calculate import calculate
from chatapp.tools.clock import current_time
from tests.support.builtin_model import FakeHub, smollm2, write_tiny_model

SERVER = """
import asyncio, pathlib, sys
from chatapp.providers.builtin import BuiltinModel

def show(status):
    heavy = {"django", "gguf", "huggingface_hub", "numpy", "xllamacpp"} & sys.modules.keys()
    print("receiving" if status.done_bytes else status.state, *heavy, flush=True)

async def main():
    BuiltinModel(sys.argv[1], cache=pathlib.Path(sys.argv[2]), on_change=show).start()
    await asyncio.Event().wait()

try:
    asyncio.run(main())
except KeyboardInterrupt:
    pass
"""


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = FakeHub()
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_TOKEN", "hf_test")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    yield server
    server.close()


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def weights(tmp_path):
    return write_tiny_model(tmp_path / "weights")


@pytest.fixture
def tiny(tmp_path, weights):
    convert(weights, tmp_path / "tiny.gguf")
    return tmp_path / "tiny.gguf"


@pytest.fixture
async def builtin(cache):
    made = []

    def make(choice=""):
        made.append(Watched(str(choice), cache))
        return made[-1]

    yield make
    for each in made:
        await each.stop()
    await close_sessions()


@pytest.fixture
def server_process(cache):
    """Starts a stand-in for the web server, and returns it with its child once it reports `until`."""
    started = []

    def start(choice, until):
        command = [sys.executable, "-c", SERVER, str(choice), str(cache)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(server := subprocess.Popen(command, text=True, start_new_session=True, **pipes))
        line = next(line for line in server.stdout if line.startswith((until, "failed")))
        assert line.split() == [until], "it failed, or imported a heavy library"
        [child] = psutil.Process(server.pid).children()
        return server, child

    yield start
    for server in started:
        with server:
            server.kill()


class Watched(BuiltinModel):
    def __init__(self, choice, cache):
        self.seen = []
        self.changes = asyncio.Queue()
        super().__init__(choice, cache=cache, on_change=self.record)

    def record(self, status):
        self.seen.append(status)
        self.changes.put_nowait(status)

    async def until(self, condition):
        while not condition(self.status):
            await self.changes.get()

    async def failure(self):
        with pytest.raises(ModelError) as raised:
            await self.ready()
        assert (raised.value.code, self.status.state) == ("unavailable", "failed")
        assert raised.value.message == self.status.reason
        return self.status.reason

    async def crash(self):
        [child] = children()
        child.kill()
        await self.until(lambda status: status.state != "ready")


def children():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if "chatapp.providers.builtin.child" in child.cmdline():
                found.append(child)
    return found


def ends(process):
    """An orphan stays a zombie where nothing reaps it, as in many containers, so `wait` alone may hang."""
    for _ in range(600):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
            process.wait(0.05)
        except psutil.TimeoutExpired:
            continue
        except psutil.NoSuchProcess:
            return True
    process.kill()
    return False


def ask(text="Hi", max_tokens=3, **options):
    return Request("", [UserMessage(text)], parameters=Parameters(max_tokens=max_tokens), **options)


async def answer(model, request=None):
    return "".join([out.text async for out in model.stream(request or ask()) if isinstance(out, Text)])


def kept_files(cache):
    return sorted(path.name for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock")


class TestTheDefault:
    async def test_qwen_is_downloaded_once_and_later_starts_make_no_request(self, builtin, hub, tiny, cache):
        content = tiny.read_bytes()
        hub.repos[PREFERRED] = {PREFERRED_FILE: content}
        first = builtin()

        assert await answer(await first.ready()) == "aaa"
        assert first.status == Status("ready", "Qwen3-1.7B")
        assert Status("downloading", "Qwen3-1.7B", len(content), len(content)) in first.seen
        assert hub.downloads(PREFERRED_FILE)[0]["Authorization"] == "Bearer hf_test"
        assert kept_files(cache) == [PREFERRED_FILE]

        hub.requests.clear()
        assert (await builtin().ready()).name == "Qwen3-1.7B"
        assert hub.requests == []

    async def test_without_qwen_smollm2_is_converted_and_kept_for_later(self, builtin, hub, weights, cache):
        hub.publish(FALLBACK, weights)
        first, later = builtin(), builtin()

        assert await answer(await first.ready()) == "aaa"
        assert (first.status.name, first.status.is_fallback) == ("SmolLM2-360M-Instruct", True)
        assert "HTTP 404" in first.status.reason
        assert "converting" in [status.state for status in first.seen]
        assert kept_files(cache) == ["SmolLM2-360M-Instruct.gguf"]

        hub.requests.clear()
        await later.ready()
        assert hub.requests == []
        assert f"CHATAPP_LOCAL_MODEL={PREFERRED}" in later.status.reason

    async def test_a_qwen_that_cannot_answer_gives_way_to_smollm2(self, builtin, hub, weights, tmp_path):
        convert(write_tiny_model(tmp_path / "mute", says="<|im_end|>"), tmp_path / "mute.gguf")
        hub.repos[PREFERRED] = {PREFERRED_FILE: (tmp_path / "mute.gguf").read_bytes()}
        hub.publish(FALLBACK, weights)
        model = builtin()

        assert (await model.ready()).name == "SmolLM2-360M-Instruct"
        assert "first short request" in model.status.reason
        assert len(children()) == 1

    async def test_offline_it_fails_with_both_reasons_and_can_try_again(
        self, builtin, hub, tiny, monkeypatch
    ):
        hub.repos[PREFERRED] = {PREFERRED_FILE: tiny.read_bytes()}
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        model = builtin()

        assert (await model.failure()).count("HF_HUB_OFFLINE is set") == 2
        assert hub.requests == []

        monkeypatch.delenv("HF_HUB_OFFLINE")
        assert await answer(await model.ready()) == "aaa"


class TestAChosenModel:
    async def test_off_fails_and_starts_nothing(self, builtin, cache):
        assert "No model is configured" in await builtin("off").failure()
        assert not cache.exists()

    async def test_it_has_no_fallback(self, builtin, hub, weights):
        hub.publish(FALLBACK, weights)
        assert "HTTP 404" in await builtin(PREFERRED).failure()

    async def test_a_folder_is_converted_and_reports_its_real_context(self, builtin, weights):
        model = await builtin(weights).ready()

        assert model.context_tokens == 2048
        with pytest.raises(ModelError) as raised:
            await answer(model, ask("x" * 2048))
        assert raised.value.code == "context_too_long"

    async def test_a_damaged_file_is_named(self, builtin, tiny):
        tiny.write_bytes(tiny.read_bytes()[:-5000])
        assert f"{tiny} is damaged" in await builtin(tiny).failure()

    async def test_tools_are_refused_if_the_template_has_no_place_for_them(
        self, builtin, weights, tmp_path, monkeypatch
    ):
        plain = "{% for message in messages %}{{ message.role }}: {{ message.content }}\n{% endfor %}"
        add = gguf.GGUFWriter.add_chat_template
        monkeypatch.setattr(gguf.GGUFWriter, "add_chat_template", lambda writer, _: add(writer, plain))
        convert(weights, tmp_path / "plain.gguf")
        model = await builtin(tmp_path / "plain.gguf").ready()

        assert await answer(model) == "aaa"
        with pytest.raises(ModelError, match="cannot call tools"):
            await answer(model, ask(tools=[calculate.spec]))

    async def test_smollm2_is_cut_off_before_its_context_is_full(self, builtin, tiny):
        model = await builtin(tiny.rename(tiny.with_stem("SmolLM2"))).ready()
        assert await answer(model, ask(max_tokens=None)) == "a" * 768


class TestDownloads:
    async def test_a_silent_hub_is_given_up(self, builtin, hub, monkeypatch):
        hub.silent = True
        monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1")
        assert "Check the network" in await builtin(PREFERRED).failure()

    async def test_two_servers_share_one_download(self, builtin, hub, tiny):
        hub.repos[PREFERRED] = {PREFERRED_FILE: tiny.read_bytes()}

        models = await asyncio.gather(builtin().ready(), builtin().ready())

        assert [await answer(model) for model in models] == ["aaa", "aaa"]
        assert len(hub.downloads(PREFERRED_FILE)) == 1

    async def test_a_download_dies_with_a_killed_server_and_is_resumed(
        self, builtin, server_process, hub, tiny, cache
    ):
        hub.repos[PREFERRED] = {PREFERRED_FILE: tiny.read_bytes()}
        hub.bytes_per_response, hub.stalls = 20_000, True
        server, child = server_process("", until="receiving")

        server.kill()
        assert ends(child)
        assert PREFERRED_FILE not in kept_files(cache)

        hub.bytes_per_response, hub.stalls = None, False
        assert await answer(await builtin().ready()) == "aaa"
        assert "Range" in hub.downloads(PREFERRED_FILE)[-1]

    async def test_stop_ends_a_download_and_tells_those_who_wait(self, builtin, hub):
        hub.silent = True
        model = builtin()
        waiter = asyncio.create_task(model.ready())
        await model.until(lambda status: status.state == "downloading")

        await model.stop()

        with pytest.raises(ModelError, match="stopped"):
            await waiter
        assert (model.status.state, children()) == ("idle", [])


class TestTheProcess:
    def test_it_dies_with_a_killed_server(self, server_process, tiny):
        server, child = server_process(tiny, until="ready")
        server.kill()
        assert ends(child)

    def test_ctrl_c_ends_it_without_a_word(self, server_process, tiny):
        server, child = server_process(tiny, until="ready")

        os.killpg(server.pid, signal.SIGINT)

        assert "Traceback" not in server.communicate()[1]
        assert ends(child)

    async def test_it_is_closed_to_others_and_knows_no_secret(self, builtin, tiny, monkeypatch):
        monkeypatch.setenv("CHATAPP_SECRET_KEY", "secret")
        await builtin(tiny).ready()
        [child] = children()
        [address] = [each.laddr for each in child.net_connections() if each.status == psutil.CONN_LISTEN]

        assert address.ip == "127.0.0.1"
        assert child.cmdline()[1:] == ["-P", "-m", "chatapp.providers.builtin.child"]
        assert not [name for name in child.environ() if name.startswith("CHATAPP_")]
        with closing(http.client.HTTPConnection(*address)) as connection:
            connection.request("POST", "/v1/chat/completions", "{}", {"Origin": "https://example.com"})
            response = connection.getresponse()
        assert response.status == 401
        assert not response.getheader("Access-Control-Allow-Origin")

    async def test_a_model_works_across_restarts_until_they_are_given_up(self, builtin, tiny, monkeypatch):
        monkeypatch.setattr(supervisor, "RESTART_DELAYS", (0,))
        watched = builtin(tiny)
        model = await watched.ready()

        await watched.crash()
        assert await answer(model) == "aaa"

        await watched.crash()
        with pytest.raises(ModelError, match=r"stopped 2 times in a row.*killed"):
            await answer(model)
        assert watched.status.state == "failed"

    @pytest.mark.parametrize(
        ("limit", "cause"),
        [
            ("process.LOAD_SECONDS", "did not load in"),
            ("connection.FIRST_REQUEST_SECONDS", "within the time limit"),
            ("connection.SILENCE_SECONDS", "sent nothing"),
        ],
    )
    async def test_a_model_that_is_too_slow_is_given_up(self, builtin, tiny, monkeypatch, limit, cause):
        monkeypatch.setattr(f"chatapp.providers.builtin.{limit}", 1e-9)
        assert cause in await builtin(tiny).failure()

    async def test_a_cancelled_waiter_does_not_cancel_the_start(self, builtin, tiny):
        model = builtin(tiny)
        waiter = asyncio.create_task(model.ready())
        await model.until(lambda status: status.state == "loading")

        waiter.cancel()

        await model.until(lambda status: status.state in ("ready", "failed"))
        assert model.status.state == "ready"

    async def test_requests_take_turns_and_wait_no_longer_than_their_timeout(self, builtin, tiny):
        model = await builtin(tiny).ready()
        first = model.stream(ask())
        await anext(first)
        patient = asyncio.create_task(answer(model))

        with pytest.raises(ModelError, match="busy") as raised:
            await answer(model, ask(timeout=0.05))
        assert raised.value.code == "timeout"
        assert not patient.done()

        await first.aclose()
        assert await patient == "aaa"


@pytest.mark.timeout(900)
async def test_the_real_smollm2_calls_a_tool_and_answers_from_its_result(builtin):
    watched = builtin(await asyncio.to_thread(smollm2))
    instructions = "You are a helpful assistant. Use a tool for arithmetic."
    tools = [calculate.spec, current_time.spec]
    await watched.warm(instructions, tools)
    model = await watched.ready()
    question = UserMessage("What is 1234 * 567?")

    outputs = [output async for output in model.stream(Request(instructions, [question], tools))]
    [call] = [output for output in outputs if isinstance(output, Call)]
    arguments = json.loads(call.arguments)
    assert (call.name, arguments) == ("calculate", {"expression": "1234 * 567"})

    reply = Reply("", calls=(ToolMessage(call.name, arguments, "success", "699678"),))
    assert "699678" in (await answer(model, Request(instructions, [question, reply], tools))).replace(",", "")

    failed = Reply("", calls=(ToolMessage(call.name, {"expression": "5 / 0"}, "failed", "Divides by zero."),))
    assert "zero" in await answer(
        model, Request(instructions, [UserMessage("What is 5 / 0?"), failed], tools)
    )
