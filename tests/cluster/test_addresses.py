"""The ways to reach Redis and PostgreSQL."""

import asyncio
import shutil
import subprocess
from urllib.parse import quote
from uuid import uuid4

import pytest

from chatapp.doctor import cluster as doctor
from chatapp.settings import environment
from launcher import redis as launcher
from launcher.process import HOST, Process, free_port
from tests.cluster.test_relay import reaches
from tests.support import needs
from tests.support.cluster import running_cluster

PASSWORD = "p@ss/word:1"
USER = f":{quote(PASSWORD, safe='')}"


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    if not (launcher.program() and shutil.which("openssl")):
        needs.missing("Redis and openssl are needed.")
    folder, port = tmp_path_factory.mktemp("redis"), free_port()
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=redis -addext"
    subprocess.run(
        [*certify.split(), f"subjectAltName=IP:{HOST}"], cwd=folder, check=True, capture_output=True
    )
    (folder / "redis.conf").write_text(
        f'bind {HOST}\nport 0\nunixsocket socket\nrequirepass {PASSWORD}\nsave ""\n'
        f"tls-port {port}\ntls-cert-file cert\ntls-key-file key\ntls-auth-clients no\n"
    )
    command = [launcher.program(), folder / "redis.conf"]
    server = Process("redis", command, log=folder / "log", ready="(?i)ready to accept", cwd=folder)
    server.start()
    yield {
        "unix": f"unix://{USER}@{folder}/socket",
        "tls": f"rediss://{USER}@{HOST}:{port}?ssl_ca_certs={folder}/cert",
        "wrong password": f"unix://:hunter2@{folder}/socket",
        "unknown certificate": f"rediss://{USER}@{HOST}:{port}",
    }
    server.kill()


@pytest.fixture
def join(addresses, linked, monkeypatch):
    async def joined(way):
        monkeypatch.setenv("CHATAPP_DATABASE_URL", "postgresql:///chatapp")
        monkeypatch.setenv("CHATAPP_REDIS_URL", addresses[way])
        return await linked(environment.redis_url(), "ours")

    return joined


async def test_announcements_go_over_a_unix_socket_and_over_tls(join):
    sender, receiver = await join("unix"), await join("tls")
    receiver.watch(watched := uuid4())
    await reaches(sender, receiver, watched)
    assert receiver.heard


@pytest.mark.parametrize(
    ("way", "remedy"), [("wrong password", "user and password"), ("unknown certificate", "ssl_ca_certs")]
)
async def test_a_redis_that_refuses_or_is_not_trusted_is_not_used(
    join, addresses, settings, caplog, way, remedy
):
    assert not (await join(way)).connected
    assert "Redis does not answer" in caplog.text
    assert "hunter2" not in caplog.text
    settings.REDIS_URL = addresses[way]
    [finding] = await asyncio.to_thread(list, doctor.redis())
    assert remedy in finding.remedy


SHOW_CONNECTION = """
import socket
from django.db import connection
from chatapp.workers import joining

connection.close()
connection.close_pool()
joining.set_up_connections("worker")
with connection.cursor() as cursor:
    cursor.execute("SELECT setting FROM pg_settings WHERE name = 'idle_in_transaction_session_timeout'")
    line = socket.fromfd(connection.connection.fileno(), socket.AF_INET, socket.SOCK_STREAM)
    print(cursor.fetchone()[0], line.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL))
    print(repr(connection.connection.info.options))
"""


def test_a_connection_limits_stalls_and_silence_without_start_up_options_which_pgbouncer_refuses(tmp_path):
    with running_cluster(tmp_path, servers=0, workers=0) as cluster:
        shown = cluster.run("shell", "--no-imports", "-c", SHOW_CONNECTION)
    assert shown.split() == ["10000", "5", "''"]
