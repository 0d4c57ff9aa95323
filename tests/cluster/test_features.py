"""What works in one process works across two servers and two workers."""

import asyncio
import json
from uuid import uuid4

import aiohttp
import pytest

from tests.support.cluster import running_cluster
from tests.support.model_server import Call, Gate, ScriptedModel
from tests.support.sockets import bearer, over_tcp

AGENTS = """
name: assistant
tools: [calculate, look, pay]
needs_approval: [pay]
"""
RUNS_A_WORKER = 4
pytestmark = pytest.mark.timeout(300)


@pytest.fixture(scope="module")
def shared_model():
    server = ScriptedModel()
    yield server
    server.close()


@pytest.fixture
def model(shared_model):
    shared_model.reset()
    return shared_model


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, shared_model):
    folder = tmp_path_factory.mktemp("features") / "cluster"
    limit = {"CHATAPP_WORKER_RUNS": str(RUNS_A_WORKER), "CHATAPP_STOP_GRACE": "60"}
    with running_cluster(folder, shared_model, **limit) as running:
        running.token = running.add_user("owner", agents=AGENTS)
        yield running


@pytest.fixture
async def here(cluster):
    async with over_tcp(cluster.urls[0], cluster.token) as socket:
        yield socket


@pytest.fixture
async def there(cluster):
    async with over_tcp(cluster.urls[1], cluster.token) as socket:
        yield socket


@pytest.fixture
async def rest(cluster):
    """Each call goes to the server that the last did not."""
    urls = cluster.urls[:]
    async with aiohttp.ClientSession(headers=bearer(cluster.token), raise_for_status=True) as http:

        async def call(method, path, **options):
            urls.reverse()
            route = path if path.startswith("/") else f"/api/v1/{path}"
            async with http.request(method, urls[0] + route, **options) as response:
                return json.loads(await response.text() or "null")

        yield call


async def eventually(check):
    async with asyncio.timeout(60):
        while not (found := await check()):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    return found


def rows(cluster, query, *values):
    return asyncio.to_thread(cluster.sql, query, *values)


def upload(name, content):
    (form := aiohttp.FormData()).add_field("file", content.encode(), filename=name)
    return form


async def test_watchers_on_two_servers_get_the_same_events(model, here, there):
    model.reply("One ", gate := Gate(), "two.", Call("calculate", expression="6*7"))
    receipt = await here.send("Count.")
    await there.ok("subscribe", conversation_id=receipt["conversation_id"], after=0)
    await there.until_text("One ")
    gate.open()
    assert (await here.finished(receipt))["status"] == "completed"
    await there.finished(receipt)
    assert here.events == there.events
    assert [event["seq"] for event in here.events] == list(range(1, len(here.events) + 1))


async def test_a_stop_from_another_server_reaches_the_worker(model, here, there):
    model.reply("Endless", Gate())
    receipt = await here.send("Go on.")
    await here.until_text("Endless")
    follow_up = await here.send("Next.", receipt)
    assert (await there.ok("cancel", run_id=receipt["run_id"]))["status"] == "cancelled"
    # The worker does not come to this until it has let go of the first.
    assert (await here.finished(follow_up))["status"] == "completed"


async def test_steering_from_another_server_joins_the_run(model, here, there, latch):
    model.reply(Call("look", path=latch.path))
    receipt = await here.send("Look.")
    await latch.called()
    await there.send("In French, please.", receipt, steer=True)
    latch.release()
    await here.finished(receipt)

    async def told():
        return "In French" in json.dumps(model.requests[-1]["messages"])

    assert await eventually(told)


async def test_an_approval_from_another_server_resumes_the_run(model, here, there, latch):
    latch.release()
    model.reply(Call("pay", path=latch.path))
    receipt = await here.send("Pay.")
    asked = await here.until("approval_requested")
    await here.until("run_waiting")
    await there.ok("approve", tool_execution_id=asked["tool_execution_id"], approved=True)
    assert ((await here.finished(receipt))["status"], latch.calls) == ("completed", 1)


async def test_a_clients_tool_is_answered_through_another_server(model, here, there):
    model.reply(Call("weather"))
    receipt = await here.send("Rain?", tools=[{"name": "weather"}])
    asked = await here.until("client_tool_requested")
    await there.ok("tool_result", tool_execution_id=asked["tool_execution_id"], output="Sunny")
    assert (await here.finished(receipt))["status"] == "completed"
    assert "Sunny" in model.requests[-1]["messages"][-1]["content"]


async def test_calls_that_wait_get_a_workers_answer(model, rest):
    made = await rest("POST", "conversations", json={})
    turn = await rest("POST", f"conversations/{made['id']}/messages", json={"content": "Hi", "wait": True})
    assert turn["status"] == "completed"
    asked = {"model": "assistant", "messages": [{"role": "user", "content": "Hi"}]}
    assert (await rest("POST", "/v1/chat/completions", json=asked))["choices"][0]["message"][
        "content"
    ] == "OK."


async def test_the_list_a_deletion_and_a_revocation_reach_both_servers(cluster, model, rest):
    issued = await rest("POST", "account/tokens", json={"name": "second"})
    async with (
        over_tcp(cluster.urls[0], issued["token"]) as here,
        over_tcp(cluster.urls[1], issued["token"]) as there,
    ):
        await there.ok("subscribe_list")
        receipt = await here.ask("A title to look for")
        while "A title to look for" not in json.dumps(there.events):
            await there.frame()
        await there.ok("subscribe", conversation_id=receipt["conversation_id"])
        await rest("DELETE", f"conversations/{receipt['conversation_id']}")
        await asyncio.gather(here.until("conversation_deleted"), there.until("conversation_deleted"))
        await rest("DELETE", f"account/tokens/{issued['id']}")
        await asyncio.gather(*(each.until("error", code="unauthorized") for each in (here, there)))


async def test_runs_spread_over_the_workers_up_to_their_limit(cluster, model, here):
    gate = Gate()
    model.respond = lambda body: ["Held", gate]
    receipts = [await here.send("Wait.") for _ in range(2 * RUNS_A_WORKER + 2)]
    for _ in range(2 * RUNS_A_WORKER):
        await here.until("message_chunk")
    # Both have since had a turn at the queue, in which they took a periodic job and no run.
    await rows(cluster, "INSERT INTO procrastinate_jobs (queue_name, task_name, args) VALUES "
               """('periodic', 'clear', '{"timestamp": 0}')""")  # fmt: skip

    async def cleared():
        return not await rows(cluster, "SELECT 1 FROM procrastinate_jobs WHERE task_name = 'clear'")

    await eventually(cleared)
    assert len(model.requests) == 2 * RUNS_A_WORKER
    counts = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'chatapp worker'"
    assert 2 * 3 <= (await rows(cluster, counts))[0][0] <= 2 * 10
    gate.open()
    while sum(event["type"] == "run_finished" for event in here.events) < len(receipts):
        await here.frame()


async def test_doubled_lost_and_stalled_jobs_do_no_harm(cluster, model, here):
    model.reply("Once", gate := Gate())
    receipt = await here.send("Hi")
    await here.until_text("Once")
    for conversation, status in [(receipt["conversation_id"], "todo"), (uuid4(), "todo"), (uuid4(), "doing")]:
        await rows(
            cluster,
            "INSERT INTO procrastinate_jobs (queue_name, task_name, args, status) "
            "VALUES ('runs', 'runs', %s, %s), ('periodic', 'clear', %s, 'todo')",
            json.dumps({"conversation": str(conversation)}),
            status,
            json.dumps({"timestamp": 0}),
        )

    async def emptied():
        return not await rows(cluster, "SELECT 1 FROM procrastinate_jobs WHERE queue_name = 'runs'")

    await eventually(emptied)
    gate.open()
    await here.finished(receipt)
    assert len(model.requests) == 1

    await rows(cluster, "CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'")
    await rows(
        cluster,
        "CREATE TRIGGER lose BEFORE INSERT ON procrastinate_jobs FOR EACH ROW "
        "WHEN (current_setting('application_name') = 'chatapp server') EXECUTE FUNCTION lose()",
    )
    assert (await here.ask("Lost?"))["status"] == "completed"
    await rows(cluster, "DROP FUNCTION lose CASCADE")


async def test_workers_read_documents_and_import_chats(cluster, model, here, rest):
    collection = await rest("POST", "collections", json={"name": "notes"})
    documents = f"collections/{collection['id']}/documents"
    await rest("POST", documents, data=upload("otters.md", "Otters hold hands."))
    record = await rest("GET", f"conversations/{(await here.ask('Keep me'))['conversation_id']}/export")
    await rest("DELETE", f"conversations/{here.events[0]['conversation_id']}")
    begun = await rest("POST", "imports", data=upload("chat.json", json.dumps(record)))

    async def both_done():
        read = (await rest("GET", documents))["items"][0]["state"]
        return (read, (await rest("GET", f"imports/{begun['id']}"))["state"]) == ("ready", "done")

    await eventually(both_done)
    assert [each["title"] for each in (await rest("GET", "conversations?q=Keep"))["items"]] == ["Keep me"]


async def test_workers_run_an_evaluation(cluster, model, tmp_path):
    cases = [{"question": f"Question {n}?", "checks": [{"contains": "OK"}]} for n in range(3)]
    (path := tmp_path / "set.yaml").write_text(
        json.dumps({"name": "set", "agent": "assistant", "cases": cases})
    )
    await asyncio.to_thread(cluster.run, "evaluate", str(path))
    assert len(model.requests) == 3
    assert await rows(cluster, "SELECT status, tended_at IS NOT NULL FROM chatapp_evaluation") == [
        ("finished", True)
    ]


async def test_a_periodic_job_comes_once_a_period_and_does_its_work(cluster, model, here):
    await rows(cluster, "CREATE TABLE taken (name text, period text)")
    await rows(
        cluster,
        "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS "
        "$$BEGIN INSERT INTO taken VALUES (NEW.task_name, NEW.args ->> 'timestamp'); RETURN NULL; END$$",
    )
    await rows(
        cluster,
        "CREATE TRIGGER note AFTER UPDATE OF status ON procrastinate_jobs FOR EACH ROW "
        "WHEN (NEW.queue_name = 'periodic') EXECUTE FUNCTION note()",
    )
    await here.ask("Zanzibar")

    async def indexed():
        return await rows(cluster, "SELECT 1 FROM chatapp_entry WHERE terms::text LIKE %s", "%zanzibar%")

    await eventually(indexed)
    assert await rows(
        cluster, "SELECT max(n) FROM (SELECT count(*) n FROM taken GROUP BY name, period) t"
    ) == [(1,)]


async def test_processes_that_stop_finish_their_work_and_a_message_waits_for_a_worker(
    cluster, model, there, rest
):
    model.reply("Nearly ", gate := Gate(), "done.")
    asked = {"model": "assistant", "messages": [{"role": "user", "content": "Hi"}]}
    async with aiohttp.ClientSession(headers=bearer(cluster.token)) as http:
        streaming = await http.post(f"{cluster.urls[0]}/v1/chat/completions", json=asked | {"stream": True})
        while b"Nearly" not in await streaming.content.readline():
            pass
        for process in (stopping := [cluster.servers[0], *cluster.workers]):
            process.stop(wait=False)

        async def nobody_takes_work():
            async with http.get(f"{cluster.urls[0]}/readyz") as response:
                return response.status == 503 and not await rows(
                    cluster, "SELECT 1 FROM procrastinate_workers"
                )

        await eventually(nobody_takes_work)
        receipt = await there.send("Anyone?")
        gate.open()
        rest_of_it = await streaming.text()
    assert "done." in rest_of_it
    assert rest_of_it.endswith("[DONE]\n\n")
    assert len(model.requests) == 1

    assert "No worker" in (await there.until("run_notice", code="no_worker"))["message"]
    for process in stopping:
        await asyncio.to_thread(process.wait_until_ended)
    await asyncio.to_thread(cluster.start)
    await there.until("run_notice", message=None)
    assert (await there.finished(receipt))["status"] == "completed"


def test_all_of_that_logged_no_failure(cluster):
    for process in [*cluster.servers, *cluster.workers]:
        assert "Traceback" not in process.log.read_text()
