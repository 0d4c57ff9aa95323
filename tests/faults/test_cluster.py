"""Two servers and two workers, with runs in flight, and something really killed, frozen or restarted."""

import asyncio
import secrets
import time
from asyncio import to_thread

import psycopg
import pytest
import redis
from playwright.async_api import expect

from chatapp.core import outages
from chatapp.runs import leases
from tests.browser import actions
from tests.faults import disks
from tests.faults.flight import AGENTS, TOOLS, Flight
from tests.faults.pages import signed_in_page
from tests.faults.watcher import eventually
from tests.support import sockets
from tests.support.cluster import running_cluster
from tests.support.model_server import Call, Gate, ScriptedModel

pytestmark = pytest.mark.timeout(600)

RESUME_SECONDS = 30
PAST_THE_LEASE = leases.LEASE.total_seconds() + 3


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    model, folder = ScriptedModel(), tmp_path_factory.mktemp("cluster")
    with (
        disks.small_disk(folder / "postgres", 160) as has_small_disk,
        running_cluster(
            folder, model, start=False, CHATAPP_TOOL_MODULES=TOOLS, CHATAPP_STOP_GRACE="1"
        ) as cluster,
    ):
        cluster.model, cluster.has_small_disk = model, has_small_disk
        cluster.token = cluster.add_user("owner", agents=AGENTS)
        yield cluster
    model.close()


@pytest.fixture
def cluster(shared):
    """Whole again, whatever the last test did to it."""
    shared.start()
    yield shared
    for process in shared.processes:
        process.resume()
    shared.print_logs()


@pytest.fixture
async def flight(cluster, tmp_path):
    flight = Flight(tmp_path, cluster.model, cluster.urls, cluster.token, cluster.sql)
    try:
        await flight.take_off()
        yield flight
    finally:
        await flight.abandon()


def busiest_worker(cluster, flight):
    """It has a run in mid-answer and one in mid-tool."""
    worker = next(worker for worker in cluster.workers if worker.pid == flight.busiest_pid)
    return worker, [run for run in flight.runs if run.pid == worker.pid]


async def resumed(flight, runs):
    await eventually(lambda: all(flight.stored(run, "attempt") == [(2,)] for run in runs), "a second attempt")


async def answers(cluster, url):
    async with sockets.over_tcp(url, cluster.token) as socket:
        return (await socket.ask("Anyone there?"))["status"] == "completed"


async def test_a_killed_workers_runs_resume_on_the_other_within_30_seconds(cluster, flight):
    worker, its_runs = busiest_worker(cluster, flight)
    worker.kill()
    killed_at = time.monotonic()
    await resumed(flight, its_runs)
    assert time.monotonic() - killed_at < RESUME_SECONDS
    await flight.goes_on()
    await flight.land()

    assert flight.attempts() == [(2, 1) if run in its_runs else (1, 0) for run in flight.runs]
    for run in its_runs:
        if run.streams:
            assert "interrupted" in [
                each["message"]["status"] for each in run.watcher.of_type("message_complete")
            ]
        else:
            assert "outcome is unknown" in run.watcher.of_type("tool_completed")[-1]["tool_error"]


async def test_a_killed_servers_watchers_go_on_at_the_other_and_no_run_notices(cluster, flight):
    cluster["server2"].kill()
    await flight.goes_on()
    await flight.land()
    assert [run.watcher.connections for run in flight.runs] == [1, 2, 1, 2]
    assert flight.attempts() == [(1, 0)] * 4


async def test_a_worker_frozen_with_row_locks_holds_nobody_up_and_writes_nothing_when_it_wakes(
    cluster, flight, tmp_path
):
    worker, its_runs = busiest_worker(cluster, flight)
    flight.late_call = Call("transfer", path=str(tmp_path / "late"))
    streamed = next(run for run in its_runs if run.streams).watcher.receipt["conversation_id"]
    with psycopg.connect(cluster.database_url) as holder:  # It holds a commit up that has taken its locks.
        holder.execute(
            "INSERT INTO chatapp_event (conversation_id, seq, frame) SELECT id, seq + n, '' "
            "FROM chatapp_conversation, generate_series(1, 500) AS n WHERE id = %s ON CONFLICT DO NOTHING",
            [streamed],
        )
        blocked = "SELECT pid FROM pg_stat_activity WHERE %s = ANY(pg_blocking_pids(pid))"
        [(backend,), *_] = await eventually(lambda: cluster.sql(blocked, holder.info.backend_pid), "a commit")
        worker.pause()
        holder.rollback()
    state = "SELECT state FROM pg_stat_activity WHERE pid = %s"
    await eventually(lambda: cluster.sql(state, backend) == [("idle in transaction",)], "it to have the lock")
    frozen_at = time.monotonic()
    await resumed(flight, its_runs)
    assert time.monotonic() - frozen_at < RESUME_SECONDS
    await flight.goes_on()
    await flight.land()
    assert flight.attempts() == [(2, 1) if run in its_runs else (1, 0) for run in flight.runs]

    def everything():
        tables = ["event", "message", "run", "modelcall", "reservation", "sentrequest"]
        return [
            flight.stored(run, "*", f"chatapp_{table}", "1, 2") for run in flight.runs for table in tables
        ]

    await eventually(lambda: not cluster.sql("SELECT 1 FROM chatapp_reservation"), "its calls to be settled")
    before = everything()
    await to_thread(next(other for other in cluster.workers if other is not worker).stop)
    worker.resume()
    assert await answers(cluster, cluster.urls[0]), "it is of use again"
    await to_thread(worker.stop)  # Whatever it had left to write, it has tried now.
    assert everything() == before
    assert not (tmp_path / "late").exists()


async def test_without_redis_streams_go_on_from_the_log_and_announcements_return_with_it(cluster, flight):
    cluster.redis.kill()
    await flight.goes_on()
    await flight.take_off(2)
    await to_thread(cluster.redis.start)
    for process in [*cluster.servers, *cluster.workers]:
        await to_thread(process.printed, "Redis answers again")
    with redis.Redis.from_url(cluster.redis.url) as client:

        def published():
            return client.info("commandstats").get("cmdstat_publish", {}).get("calls", 0)

        # Far more than the processes' own greetings and heartbeats.
        await eventually(lambda: published() > 100, "the streams to go through Redis")
    await flight.goes_on()
    await flight.land()
    assert flight.attempts() == [(1, 0)] * 6
    assert [run.watcher.connections for run in flight.runs] == [1] * 6


async def test_runs_wait_out_a_crash_of_postgresql_that_outlasts_their_leases(cluster, flight):
    async with sockets.over_tcp(cluster.urls[0], cluster.token) as socket:
        await socket.ok("ping")
        await to_thread(cluster.postgres.kill)
        outage = asyncio.create_task(asyncio.sleep(PAST_THE_LEASE))
        refusal = await socket.request("send", content="Anyone there?")
    assert (refusal["code"], refusal["message"]) == ("unavailable", outages.NO_DATABASE)
    await outage
    await to_thread(cluster.postgres.start)
    await flight.goes_on()
    await to_thread(cluster.postgres.restart)  # And a quick one, in good order.
    await flight.goes_on()
    await flight.land()

    assert flight.attempts() == [(1, 0)] * 4, "no answer was even interrupted"
    assert [await answers(cluster, url) for url in cluster.urls] == [True, True]


async def test_a_rolling_restart_of_all_four_counts_no_crash(cluster, flight):
    for process in [*cluster.workers, *cluster.servers]:
        said_before = len(process.output)
        await to_thread(process.stop)
        assert process.wait_until_ended() == 0
        assert "Traceback" not in process.output[said_before:]
        await flight.goes_on()
        await to_thread(process.start)
    await flight.land()
    assert all(crashes == 0 for _, crashes in flight.attempts())
    assert all(run.asked > 1 and run.watcher.connections > 1 for run in flight.streaming)


async def test_in_a_browser_an_answer_goes_on_without_a_gap_when_its_server_restarts(cluster):
    server, away, back = cluster.servers[0], Gate(), Gate()
    cluster.model.reset()
    cluster.model.reply("One", away, " two", back, " three.")
    async with signed_in_page(server.url) as page:
        await actions.say(page, "Count.")
        await expect(actions.answer(page)).to_have_text("One")
        await to_thread(server.stop)
        away.open()
        await to_thread(server.start)
        await expect(actions.answer(page)).to_have_text("One two")
        back.open()
        await actions.completed(page)
        assert (await actions.messages(page))[1:] == [("complete", "complete", "One two three.")]
        await actions.assert_a_reload_shows_the_same(page)


async def test_runs_wait_for_room_on_postgresqls_disk(cluster, flight):
    if not cluster.has_small_disk:
        pytest.skip("Mounting a tmpfs is not allowed here.")
    cluster.sql("SELECT pg_switch_wal()")  # Without room in its log, PostgreSQL would stop altogether.
    cluster.sql("CHECKPOINT")
    too_much = secrets.token_urlsafe(300_000)  # Half-empty pages take small rows for a while yet.
    async with sockets.over_tcp(cluster.urls[0], cluster.token) as socket:
        with disks.filled(cluster.postgres.folder):
            flight.padding = 3000
            refusal = await socket.request("send", content=too_much)
            assert (refusal["code"], refusal["message"]) == ("unavailable", outages.DISK_FULL)
            await to_thread(busiest_worker(cluster, flight)[0].printed, "A write waits.*53100")
            flight.padding = 0
            await asyncio.sleep(PAST_THE_LEASE)
        await flight.goes_on()
        await flight.land()
    assert flight.attempts() == [(1, 0)] * 4
    assert await answers(cluster, cluster.urls[1])
