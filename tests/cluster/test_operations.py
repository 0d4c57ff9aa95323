"""Probes, metrics, logs and the doctor, across the processes of a cluster."""

import asyncio
import json

import aiohttp

from tests.support import sockets
from tests.support.cluster import running_cluster
from tests.telemetry.scraping import TOKEN, Scrape

MARK = "typedbyauser"


async def until_ready(url, not_ready=(), degraded=()):
    """Returns the status of the first answer of `/readyz` that names just these."""
    async with aiohttp.ClientSession() as http, asyncio.timeout(60):
        while True:
            body = await (response := await http.get(f"{url}/readyz")).json()
            named = set(body.get("not_ready", ())), set(body.get("degraded", ())) - {"disk"}
            if named == (set(not_ready), set(degraded)):
                return response.status
            await asyncio.sleep(0.1)


def lines(process, message):
    parsed = (json.loads(line) for line in process.output.splitlines() if line.startswith("{"))
    return [line for line in parsed if line["message"] == message]


async def test_an_operator_can_follow_a_run_and_see_what_is_down(tmp_path, model):
    variables = {"CHATAPP_METRICS_TOKEN": TOKEN, "CHATAPP_LOG_FORMAT": "json"}
    with running_cluster(
        tmp_path / "cluster", model, servers=1, workers=1, start=False, **variables
    ) as cluster:
        [server], [worker] = cluster.servers, cluster.workers
        token = cluster.add_user("owner")
        server.start()
        assert await until_ready(server.url, degraded=["workers"]) == 200
        worker._command = [*worker._command, "--port", "0"]
        worker.start()
        probes = worker.printed(r"(http://127\.0\.0\.1:\d+)")[1]
        assert await until_ready(probes) == 200

        async with sockets.over_tcp(server.url, token) as socket:
            turn = await socket.ask(MARK)
        async with aiohttp.ClientSession(probes) as http:
            assert (await http.get("/metrics", headers=sockets.bearer(token))).status == 401
            assert [(await http.get(path)).status for path in ("/healthz", "/api/v1/agents")] == [200, 404]
            read = Scrape(await (await http.get("/metrics", headers=sockets.bearer(TOKEN))).text())
        assert (read("runs_finished_total"), read("workers"), read("info", role="worker")) == (1, 1, 1)
        [accepted], [finished] = lines(server, "Run accepted"), lines(worker, "Run finished")
        assert accepted["run_id"] == finished["run_id"] == turn["run_id"]
        assert accepted["request_id"] == lines(server, "Socket opened")[0]["request_id"]
        assert "Failures: 0." in cluster.run("doctor", "--timeout", "90")

        cluster.redis.kill()
        for url in server.url, probes:
            assert await until_ready(url, degraded=["redis"]) == 200
        cluster.postgres.stop()
        for url in server.url, probes:
            assert await until_ready(url, ["database"], ["redis"]) == 503
        assert MARK not in server.output + worker.output
