"""Telemetry and the settings for https, on a real server."""

import asyncio
import json
import re
import subprocess
import sys

import aiohttp
import psutil
import pytest
from django.core.exceptions import ImproperlyConfigured

from chatapp.settings import telemetry
from tests.support import sockets
from tests.support.model_server import Call
from tests.support.server import ROOT, Installation
from tests.telemetry.scraping import TOKEN, Scrape

MARK = "typedbyauser"


async def test_with_everything_on(install, model, collector):
    variables = {
        "CHATAPP_LOG_FORMAT": "json",
        "CHATAPP_METRICS_TOKEN": TOKEN,
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
        "OTEL_EXPORTER_OTLP_HEADERS": "x-key=collector-key",
        "OTEL_SERVICE_NAME": "chat-east",
        "OTEL_BSP_SCHEDULE_DELAY": "600000",  # Only the stop sends them.
    }
    with install(model, **variables) as server:
        token = server.add_user("owner", "--superuser")
        model.reply(MARK, Call("calculate", expression=MARK))
        async with sockets.over_tcp(server.start().url, token) as socket:
            turn = await socket.ask(MARK)
        async with aiohttp.ClientSession(server.url) as http:
            handshake = {
                "Connection": "Upgrade",
                "Upgrade": "websocket",
                "Sec-WebSocket-Version": "13",
                "Sec-WebSocket-Key": "A" * 22 + "==",
                "X-Request-Id": "w-1",
            }
            async with http.get("/ws/v1/", headers=handshake) as opened:
                assert (opened.status, opened.headers["X-Request-Id"]) == (101, "w-1")
            async with asyncio.timeout(60):
                read = Scrape("")
                while not read("event_loop_lag_seconds_count"):
                    read = Scrape(await (await http.get("/metrics", headers=sockets.bearer(TOKEN))).text())
        assert read("runs_finished_total", status="completed") == 1
        assert collector.spans == []
        assert server.stop() == 0

    lines = [json.loads(line) for line in server.output if not line.startswith("chatapp is serving")]
    [finished] = [line for line in lines if line["message"] == "Run finished"]
    [root] = collector.named("invoke_agent assistant")
    assert (finished["run_id"], finished["trace_id"]) == (turn["run_id"], root.trace_id)
    assert (root.resource["service.name"], collector.headers[0]["x-key"]) == ("chat-east", "collector-key")
    assert any(line.get("request_id") == "w-1" and line["route"] == "/ws/v1/" for line in lines)
    assert not re.search("|".join([MARK, token, TOKEN, "collector-key"]), "".join(server.output))


async def test_a_collector_that_hangs_holds_up_neither_answers_nor_the_stop(tmp_path, model, collector):
    collector.answering.clear()
    patient = {"OTEL_EXPORTER_OTLP_TIMEOUT": "600", "OTEL_BSP_SCHEDULE_DELAY": "10"}
    with Installation(
        tmp_path / "data", model, OTEL_EXPORTER_OTLP_ENDPOINT=collector.url, **patient
    ) as server:
        token = server.add_user("owner")
        async with sockets.over_tcp(server.start().url, token) as socket:
            await socket.ask("One.")
            assert await asyncio.to_thread(collector.reached.wait, 60)
            assert (await socket.ask("Two."))["status"] == "completed"
        assert server.stop() == 0
        assert collector.spans == []


async def test_with_everything_off_no_library_for_it_is_loaded(tmp_path, model):
    with Installation(tmp_path / "data", model) as server:
        token = server.add_user("owner")
        server.env["PYTHONPROFILEIMPORTTIME"] = "1"
        async with sockets.over_tcp(server.start().url, token) as socket:
            await socket.ask("Hello.")
        server.stop()
        imported = {line.rpartition("|")[2].strip() for line in server.output}
        server.output.clear()
    assert "chatapp.telemetry.attempts" in imported
    assert not [name for name in imported if name.startswith(("prometheus_client", "opentelemetry"))]


async def test_https_passes_the_check_for_deployments_and_leaves_the_loopback_working(tmp_path, model):
    variables = {"CHATAPP_PUBLIC_URL": "https://chat.example.org:8443", "CHATAPP_METRICS_TOKEN": TOKEN}
    with Installation(tmp_path / "data", model, **variables) as server:
        assert "no issues (2 silenced)" in server.run("check", "--deploy", "--fail-level", "DEBUG").stdout
        token = server.add_user("owner")
        server.start()
        [port] = {each.laddr.port for each in psutil.Process(server.process.pid).net_connections("tcp")}
        url = f"http://127.0.0.1:{port}"
        async with aiohttp.ClientSession(url) as http:

            def get(path, **headers):
                return http.get(path, headers=headers, allow_redirects=False)

            for path, key in ("/readyz", ""), ("/metrics", TOKEN), ("/api/v1/conversations", token):
                assert (await get(path, **sockets.bearer(key))).status == 200
            plain = await get("/accounts/login/")
            assert plain.headers["Location"] == "https://chat.example.org:8443/accounts/login/"
            secure = await get(
                "/accounts/login/", **{"Host": "chat.example.org", "X-Forwarded-Proto": "https"}
            )
            assert (secure.status, secure.headers["Strict-Transport-Security"]) == (200, "max-age=31536000")
        async with sockets.over_tcp(url, token) as socket:
            assert (await socket.ask("Hello."))["status"] == "completed"


def test_a_child_process_that_dies_logs_in_the_same_way(tmp_path):
    env = Installation(tmp_path / "data", empty=True, CHATAPP_LOG_FORMAT="json").env
    env |= {"DJANGO_SETTINGS_MODULE": "chatapp.settings", "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "chatapp.porting.importing", MARK]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        line = json.loads(child.stderr.read())
    assert (line["level"], line["pid"]) == ("critical", child.pid)
    assert line["exception"].endswith("ValueError")


@pytest.mark.parametrize("name", ["CHATAPP_METRICS_TOKEN", "CHATAPP_LOG_FORMAT", "CHATAPP_LOG_LEVEL"])
def test_a_bad_value_is_refused_by_name(monkeypatch, name):
    monkeypatch.setenv(name, "short")
    with pytest.raises(ImproperlyConfigured, match=name):
        telemetry.metrics_token() or telemetry.logging()
