"""The log: ids on every line, and nothing that a user wrote."""

import io
import json
import logging
import os
import sqlite3
from errno import ENOSPC

import pytest
from django.db import connection

import chatapp.asgi  # noqa: F401 - It sets up logging anew, which must not happen in a test.
from chatapp.accounts import resets
from chatapp.core import isolation
from chatapp.events import log as event_log
from chatapp.models.transactions import borrow
from chatapp.runs import queueing
from chatapp.telemetry import ids, repeats
from chatapp.telemetry.logs import Formatter
from tests.runs.cast import restart
from tests.support.api import over_asgi
from tests.support.model_server import Call, Refuse

MARK = "typedbyauser"
logger = logging.getLogger("chatapp.test")


class Log(logging.StreamHandler):
    def __init__(self):
        super().__init__(io.StringIO())
        self.setFormatter(Formatter(as_json=True))

    @property
    def text(self):
        return self.stream.getvalue()

    def lines(self, message):
        return [line for line in map(json.loads, self.text.splitlines()) if message in line["message"]]


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.DEBUG, "chatapp")
    logging.root.addHandler(handler := Log())
    yield handler
    logging.root.removeHandler(handler)


async def test_a_request_leads_to_its_run_and_the_run_to_its_end(log, api, socket, model):
    model.reply(Call("echo", value_json=MARK))
    conversation = (await api.request("POST", "conversations", {})).json()["id"]
    await socket.ok("subscribe", conversation_id=conversation, after=0)
    sent = await api.request(
        "POST", f"conversations/{conversation}/messages", {"content": MARK}, X_Request_Id="a-1"
    )
    await socket.finished(receipt := sent.json())

    assert sent.headers["X-Request-Id"] == "a-1"
    [request] = [line for line in log.lines("Request") if line["request_id"] == "a-1"]
    assert (request["method"], request["status"], request["door"]) == ("POST", 202, "api")
    assert request["route"] == "/api/v1/conversations/<conversation_id>/messages"
    [accepted], [raised], [finished] = map(
        log.lines, ["Run accepted", "The tool echo raised", "Run finished"]
    )
    assert accepted["request_id"] == "a-1"
    assert {line["run_id"] for line in (accepted, raised, finished)} == {receipt["run_id"]}
    assert "request_id" not in raised
    assert raised["exception"].endswith("json.decoder.JSONDecodeError")
    assert (finished["status"], finished["agent"], finished["output_tokens"]) == (
        "completed",
        "assistant",
        10,
    )
    assert MARK not in log.text


@pytest.mark.parametrize("given", ["", "two words", "x" * 129, 'a"b', "é"])
async def test_an_id_that_is_not_sane_is_replaced(served, given):
    response = await over_asgi("GET", "/healthz", headers={"X-Request-Id": given})
    assert len(bytes.fromhex(response.headers["X-Request-Id"])) == 16


async def test_a_sockets_id_reaches_its_database_threads(log, api, served, monkeypatch):
    def fail(content, **options):
        logger.warning("In a thread")
        raise ValueError(content)

    monkeypatch.setattr(queueing, "checked_content", fail)
    async with api.socket(X_Request_Id="s-1") as socket:
        assert (await socket.request("send", content=MARK))["code"] == "internal"
    for message in "Socket opened", "In a thread", "Unexpected failure":
        assert [line["request_id"] for line in log.lines(message)] == ["s-1"]
    assert MARK not in log.text


async def test_paths_queries_and_tokens_stay_out_also_when_a_request_fails(log, api, served, monkeypatch):
    monkeypatch.setattr(resets, "find", int)
    for path in f"/s/{MARK}/", f"/accounts/invitation/{MARK}/", f"/{MARK}", f"/v1/{MARK}":
        await over_asgi("GET", path, headers={"Referer": MARK, "Cookie": f"sessionid={MARK}"})
    await api.request("GET", f"conversations?q={MARK}")
    failed = await over_asgi("GET", f"/accounts/password/reset/{MARK}/")

    [error] = log.lines("failed with status 500")
    assert error["request_id"] == failed.headers["X-Request-Id"]
    assert error["exception"].endswith("ValueError")
    assert [line["status"] for line in log.lines("Request")][-2:] == [200, 500]
    assert MARK not in log.text
    assert api.token not in log.text


async def test_a_failed_commit_and_a_refusal_quote_nothing(log, socket, model, monkeypatch):
    def append(entries):
        if any(f"{MARK} answer" in entry.frame for entry in entries):
            monkeypatch.undo()
            connection.cursor().execute(f"SELECT {MARK} FROM chatapp_run")
        return real(entries)

    real = event_log.append
    monkeypatch.setattr(event_log, "append", append)
    model.reply(f"{MARK} answer")
    model.reply(Refuse(400, MARK))
    turn = await socket.send(MARK)
    while not log.lines("could not be stored"):
        await borrow(int)
    await restart()
    assert MARK in (await socket.finished(turn))["error"]["message"]

    assert "SQL" in log.lines("could not be stored")[0]["exception"]  # The database's code is kept.
    assert log.lines("Run finished")[0]["error"] == "model_error"
    assert MARK not in log.text


async def test_a_child_that_crashes_quotes_nothing(log):
    with pytest.raises(isolation.Crashed):
        await isolation.call("builtins:float", MARK.encode(), seconds=60)
    assert log.lines("builtins:float ended with status 1")
    assert MARK not in log.text


def test_what_libraries_say_is_cut_to_their_own_words(log):
    logging.getLogger("daphne.server").warning("Connection %s took %d s", f"/?q={MARK}", 3)
    logging.getLogger("asyncio").error(f"Task exception was never retrieved\nfuture: {MARK}")
    logging.getLogger("other").error(f"GET https://me:{MARK}@host/s/{MARK * 3}/?q={MARK}")
    assert [line["message"] for line in log.lines("")] == [
        "Connection [hidden] took 3 s",
        "Task exception was never retrieved",
        "GET https://[hidden]@host/s/[hidden]/?[hidden]",
    ]


def test_an_error_keeps_its_type_and_code_through_causes_and_groups(log):
    try:
        try:
            sqlite3.connect(":memory:").execute(f"SELECT {MARK}")
        except sqlite3.Error as error:
            raise ExceptionGroup(MARK, [OSError(ENOSPC, MARK, MARK)]) from error
    except ExceptionGroup as group:
        logger.exception("It failed: %s", group)
    [line] = log.lines("It failed: ExceptionGroup (SQLITE_ERROR)")
    assert f"OSError ({os.strerror(ENOSPC)})" in line["exception"]
    assert MARK not in log.text


def test_the_text_format_hides_the_same_unless_it_is_told_not_to(log):
    for options, shown in ({}, False), ({"error_text": True}, True):
        log.setFormatter(Formatter(**options))
        logger.warning("It failed: %s", ValueError(MARK), extra={"fields": {"run_id": "r\n1"}})
        assert log.text.endswith(' run_id="r\\n1"\n')
        assert (MARK in log.text) == shown


def test_an_outage_gets_one_line_and_no_traceback(log):
    logger.error("It failed", exc_info=OSError(ENOSPC, MARK))
    [line] = log.lines(f"It failed: OSError ({os.strerror(ENOSPC)})")
    assert "exception" not in line


def test_an_outage_is_told_now_and_then_but_with_every_request_that_meets_it(log, monkeypatch):
    log.addFilter(repeats.Repeats())
    full, pool = OSError(ENOSPC, MARK), logging.getLogger("psycopg.pool")
    for _ in range(3):
        logger.warning("A job waits: %s", full)
        logger.error("Another job waits", exc_info=full)
        pool.warning("No connection in %r", "pool-1")
        logger.warning("A bug: %s", ValueError())
        with ids.bound(request_id="1"):
            logger.warning("A request is refused: %s", full)
    told = [len(log.lines(words)) for words in ("A job", "Another", "No connection", "A bug", "A request")]
    assert told == [1, 1, 1, 3, 3]
    monkeypatch.setattr(repeats, "QUIET_SECONDS", 0)
    logger.warning("A job waits: %s", full)
    assert len(log.lines("A job")) == 2
