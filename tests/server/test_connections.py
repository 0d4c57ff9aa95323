"""PostgreSQL's connections: who may hold how many, and for how long."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest
from django.db import connection
from django.http import HttpResponse

from chatapp.installation.locks import MIGRATION_LOCK
from chatapp.models import transactions
from chatapp.server import connections
from chatapp.settings.environment import POSTGRES_CONNECTIONS
from tests.support import sockets
from tests.support.server import Installation


@pytest.fixture
def database_url(postgres_server):
    if postgres_server is None:
        pytest.skip("needs TEST_DATABASE=postgresql")
    return postgres_server.new_database()


def test_the_pool_always_has_a_connection_left_for_the_journal():
    assert connections.REQUESTS_AT_ONCE + transactions._threads._max_workers < POSTGRES_CONNECTIONS


@pytest.mark.parametrize(
    ("path", "kind"), [("/api/v1/conversations", "application/json"), ("/", "text/plain")]
)
def test_a_request_past_djangos_share_is_refused_until_a_place_is_free(rf, monkeypatch, path, kind):
    monkeypatch.setattr(connection, "vendor", "postgresql")
    monkeypatch.setattr(connections, "WAIT_SECONDS", 0)
    answers = []

    def view(request):  # Each asks again while it holds its place.
        answers.append(middleware(request))
        return HttpResponse()

    middleware = connections.share_of_the_pool(view)
    for _ in range(2):
        answers.clear()
        middleware(rf.get(path))
        assert [answer.status_code for answer in answers] == [503, 200, 200]
        assert answers[0]["Content-Type"] == kind


@pytest.mark.database
async def test_clients_that_do_not_read_their_responses_hold_no_connection(database_url, tmp_path, model):
    with Installation(tmp_path / "data", model, CHATAPP_DATABASE_URL=database_url) as server:
        token = server.add_user("owner")
        async with sockets.over_tcp(server.start().url, token) as client:
            receipt = await client.ask("😀" * 999_000)
            await client.ask("😀" * 999_000, receipt)
            request = (
                f"GET /api/v1/conversations/{receipt['conversation_id']} HTTP/1.1\r\n"
                f"Host: localhost\r\nAuthorization: Bearer {token}\r\n\r\n"
            )
            with ExitStack() as readers:
                for _ in range(POSTGRES_CONNECTIONS + 1):
                    reader = readers.enter_context(socket.socket())
                    reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
                    reader.settimeout(sockets.PATIENCE)
                    reader.connect(("127.0.0.1", server.port))
                    reader.sendall(request.encode())
                    assert await asyncio.to_thread(reader.recv, 12) == b"HTTP/1.1 200"
                assert (await client.ask("Still there?"))["status"] == "completed"


@pytest.mark.database
def test_processes_with_folders_of_their_own_migrate_one_at_a_time(database_url, tmp_path):
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    with ThreadPoolExecutor() as threads, psycopg.connect(database_url, autocommit=True) as holder:
        holder.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        commands = [
            threads.submit(
                Installation(tmp_path / name, CHATAPP_DATABASE_URL=database_url).run, "adduser", name
            )
            for name in ("first", "second")
        ]
        while holder.execute(waiting).fetchone() != (2,):
            assert not any(command.done() for command in commands)
            holder.execute("SELECT pg_sleep(0.05)")
        holder.execute("SELECT pg_advisory_unlock_all()")
        assert [command.result().returncode for command in commands] == [0, 0]
