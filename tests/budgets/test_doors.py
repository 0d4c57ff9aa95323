import pytest

from chatapp.accounts import preferences
from chatapp.client import errors
from chatapp.models.transactions import borrow
from tests.budgets.books import budget, ledger, spend
from tests.support import sockets
from tests.support.api import Api, over_asgi
from tests.support.model_server import Call, Finish, Think


async def test_the_socket_says_when_to_come_back(api, socket):
    await borrow(budget, api.user, tokens=0)
    frame = await socket.request("send", content="Hi.")
    assert (frame["code"], 0 < frame["retry_after"] <= 86_400) == ("over_budget", True)
    error = errors.from_server(frame["code"], frame["message"], frame["retry_after"])
    assert (type(error), error.retry_after) == (errors.OverBudget, frame["retry_after"])


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("tokens", [0, 1000], ids=["at once", "midway"])
async def test_the_openai_endpoint_answers_429(api, served, cast, stream, tokens):
    await borrow(budget, api.user, tokens=tokens)
    await cast.add("a", [Call("echo", text="x" * 5000)], tools=["echo"])
    body = {"model": "a", "stream": stream, "messages": [{"role": "user", "content": "Hi."}]}
    response = await over_asgi("POST", "/v1/chat/completions", body, sockets.bearer(api.token))
    assert (response.status_code, response.json()["error"]["code"]) == (429, "over_budget")
    assert 0 < int(response.headers["Retry-After"]) <= 86_400
    assert len(served.requests) == bool(tokens)


async def test_a_run_that_is_waited_for_says_when_to_come_back(api, served, cast):
    await borrow(budget, api.user, tokens=1000)
    await cast.add("a", [Call("echo", text="x" * 5000)], tools=["echo"])
    made = (await api.acall("POST", "conversations", {"agent": "a"})).json()
    response = await api.request(
        "POST", f"conversations/{made['id']}/messages", {"content": "Hi.", "wait": True}
    )
    assert (response.json()["error"]["code"], "Retry-After" in response.headers) == ("over_budget", True)


def test_rest_lists_what_is_left_of_ones_own_budgets(owner, teammate, outsider, client):
    budget(owner, tokens=1000), budget(owner, "tenant", cost=10, per="month")
    spend(owner, 800, price=1000), spend(teammate, 100, price=1000)
    own, shared = Api(owner).call("GET", "account/budgets").json()["items"]
    assert (own["tokens_left"], own["cost"], own["percent_used"], own["warning"]) == (200, None, 80, True)
    assert (shared["scope"], shared["cost_left"], shared["warning"]) == ("tenant", 9.1, False)
    assert shared["resets_at"].endswith("-01T00:00:00+00:00")
    assert Api(teammate).call("GET", "account/budgets").json()["items"] == [shared]
    assert Api(outsider).call("GET", "account/budgets").json()["items"] == []
    assert (client.get("/api/v1/account/budgets").status_code, client.get("/budget/").status_code) == (
        401,
        302,
    )


def test_the_page_warns_from_80_percent_on_in_the_users_time_zone(client, owner, endpoint):
    preferences.update(owner, time_zone="Asia/Tokyo")
    client.force_login(owner)
    budget(owner, tokens=1000)
    spend(owner, 799)
    assert "Your daily budget" not in client.get("/").text
    assert "201 of 1,000 tokens are left." in client.get("/account/usage/").text
    spend(owner, 1)
    for path in ("/", "/budget/"):
        page = client.get(path).text
        assert ("Your daily budget is 80% used." in page, "at 09:00 (JST)" in page) == (True, True)
    spend(owner, 200)
    refused = client.post("/", {"content": "My draft"})
    assert (refused.status_code, "is used up" in refused.text, "My draft" in refused.text) == (
        429,
        True,
        True,
    )


@pytest.mark.parametrize("thinking", [[], [Think("Hm.")]], ids=["hidden", "shown"])
@pytest.mark.parametrize(
    ("tokens", "own", "code"), [(200, None, "over_budget"), (50_000, None, "model_error"), (200, 20, None)]
)
async def test_a_budgets_cap_that_leaves_no_answer_fails_the_run(
    api, socket, cast, thinking, tokens, own, code
):
    await borrow(budget, api.user, tokens=tokens)
    await cast.add("a", [*thinking, Finish("length")], tools=[], max_tokens=own)
    error = (await socket.ask("Hi.", agent="a"))["error"]
    assert (error and error["code"]) == code
    assert await ledger("input_tokens", "output_tokens") == [(10, 5)]
