"""Becoming a cluster, and what is refused on the way."""

import asyncio
import json

import aiohttp
import psycopg
import pytest
from procrastinate.schema import migrations_path

from tests.support.cluster import running_cluster
from tests.support.model_server import Gate
from tests.support.server import Installation
from tests.support.sockets import bearer, over_tcp

pytestmark = pytest.mark.timeout(300)


@pytest.mark.parametrize(
    ("command", "variables", "advice"),
    [
        ("worker", {}, "A worker belongs to a cluster"),
        ("serve", {"CHATAPP_REDIS_URL": "redis://:hunter2@127.0.0.1"}, "needs PostgreSQL"),
        ("worker", {"CHATAPP_REDIS_URL": "http://:hunter2@127.0.0.1"}, "CHATAPP_REDIS_URL must be"),
        ("worker", {"CHATAPP_REDIS_URL": "redis://"}, "CHATAPP_REDIS_URL must be"),
        ("worker", {"CHATAPP_WORKER_RUNS": "0"}, "CHATAPP_WORKER_RUNS must be"),
        ("serve", {"CHATAPP_STOP_GRACE": "-1"}, "CHATAPP_STOP_GRACE must be"),
    ],
)
def test_half_a_cluster_is_refused(tmp_path, command, variables, advice):
    result = Installation(tmp_path / "data", empty=True, **variables).run(command, check=False)
    assert result.returncode
    assert advice in result.stderr
    assert "Traceback" not in result.stderr
    assert "hunter2" not in result.stderr


async def test_processes_migrate_once_hand_over_at_once_and_listen_again_after_a_restart(tmp_path, model):
    with running_cluster(tmp_path / "c", model, servers=1, CHATAPP_STOP_GRACE="0") as cluster:
        for table, key in [("django_migrations", "app, name"), ("procrastinate_migrations", "name")]:
            assert cluster.sql(f"SELECT DISTINCT count(*) FROM {table} GROUP BY {key}") == [(1,)]
        token = cluster.add_user("owner")
        leaving, staying = cluster.workers
        staying.stop()
        async with over_tcp(cluster.urls[0], token) as socket:
            model.reply("Half", Gate())
            receipt = await socket.send("Hi")
            await socket.until_text("Half")
            await asyncio.to_thread(leaving.stop)
            assert leaving.wait_until_ended() == 0
            # No patrol can have made this job, since no worker is left.
            waiting = "SELECT args ->> 'conversation' FROM procrastinate_jobs WHERE queue_name = 'runs'"
            assert cluster.sql(waiting) == [(receipt["conversation_id"].replace("-", ""),)]
            await asyncio.to_thread(staying.start)
            assert (await socket.finished(receipt))["status"] == "completed"
            assert cluster.sql("SELECT attempt, crashes FROM chatapp_run") == [(2, 0)]

        cluster.postgres.stop()
        staying.printed("The queue is out of reach")
        cluster.postgres.start()
        staying.printed("The queue is within reach again")
        async with asyncio.timeout(30):
            while not cluster.sql("SELECT 1 FROM pg_stat_activity WHERE query LIKE 'LISTEN%%'"):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        async with over_tcp(cluster.urls[0], token) as socket:
            assert (await socket.ask("Still there?"))["status"] == "completed"
        assert staying.output.count("The queue is out of reach") == 1


def as_left_by_an_older_procrastinate(cluster):
    with psycopg.connect(cluster.database_url, autocommit=True) as database:
        database.execute("CREATE TABLE procrastinate_migrations (name text PRIMARY KEY)")
        for step in sorted(migrations_path.glob("*.sql")):
            if step.name < "03.04":
                database.execute(step.read_text())
                database.execute("INSERT INTO procrastinate_migrations VALUES (%s)", [step.name])


async def test_an_installation_on_postgresql_gains_redis_and_its_server_shows_a_workers_model(tmp_path):
    absent = str(tmp_path / "absent.gguf")
    with running_cluster(tmp_path / "c", servers=1, workers=1, start=False, CHATAPP_LOCAL_MODEL=absent) as c:
        c.env["CHATAPP_REDIS_URL"] = ""
        token = c.add_user("owner")
        assert c.sql("SELECT to_regclass('procrastinate_jobs')") == [(None,)]
        as_left_by_an_older_procrastinate(c)
        c.env["CHATAPP_REDIS_URL"] = c.redis.url
        c.start()
        assert c.sql("SELECT to_regproc('procrastinate_retry_job_v2') IS NOT NULL") == [(True,)]
        async with aiohttp.ClientSession(headers=bearer(token)) as http, asyncio.timeout(60):
            while True:
                async with http.get(f"{c.urls[0]}/api/v1/models") as response:
                    if "absent.gguf" in json.dumps(await response.json()):
                        break
                await asyncio.sleep(0.05)
        assert "absent.gguf" not in c.servers[0].output  # It has not tried to load it.


async def test_a_worker_that_stops_hands_over_the_title_that_it_was_writing(tmp_path, model):
    with running_cluster(tmp_path / "c", model, servers=1, workers=1, CHATAPP_PLAIN_TITLES="") as cluster:
        token = cluster.add_user("owner")
        model.reply("Answer.")
        model.reply(gate := Gate())
        model.reply("Trip to Rome")
        async with over_tcp(cluster.urls[0], token) as socket:
            await socket.ask("First words")
            assert await asyncio.to_thread(gate.reached.wait, 30)
            await asyncio.to_thread(cluster.workers[0].restart)
            await socket.until("conversation_updated", title="Trip to Rome")
        assert len(model.requests) == 3
