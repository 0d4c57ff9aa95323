"""What a message may bring along."""

from datetime import timedelta

from django.utils import timezone

from chatapp import models
from chatapp.budgets.admission import Admission
from tests.limits.table import case, trial, trials
from tests.support.model_server import Call


def headers(count=1, chars=2):
    return {f"h{n}" if n else "h": "x" * (chars - 1) for n in range(count)}


@trials(
    "fields",
    case("a user's message", ["core.limits.MESSAGE_CHARS"], lambda n: {"content": "😀" * n}),
    case(
        "a conversation's instructions",
        ["core.limits.INSTRUCTIONS_CHARS"],
        lambda n: {"instructions": "x" * n},
    ),
    case("`client_id`", ["core.limits.NAME_CHARS"], lambda n: {"client_id": "x" * n}),
    case(
        "a message's attachments",
        ["core.limits.ATTACHMENTS"],
        lambda n: {"attachments": [{"content": "A text."}] * n},
    ),
    case(
        "a client's tools",
        ["runs.client_tools.MOST"],
        lambda n: {"tools": [{"name": f"t{i}"} for i in range(n)]},
    ),
    case(
        "their definitions, as JSON",
        ["runs.client_tools.DEFINITIONS_CHARS"],
        lambda n: {"tools": [{"name": "a", "description": "x" * (n - 78)}]},
    ),
    case(
        "servers in `mcp_headers`",
        ["tools.mcp.headers.SERVERS"],
        lambda n: {"mcp_headers": {f"s{i}": headers() for i in range(n)}},
    ),
    case(
        "headers for one MCP server",
        ["tools.mcp.headers.HEADERS"],
        lambda n: {"mcp_headers": {"s": headers(count=n)}},
    ),
    case(
        "those headers together",
        ["tools.mcp.headers.CHARS"],
        lambda n: {"mcp_headers": {"s": headers(chars=n)}},
    ),
)
def test_a_field_of_a_message(door, most, fields):
    for name in fields(most).get("mcp_headers", ()):
        models.McpServer.objects.create(tenant=door.tenant, name=name, url=door.model.url)
    door.refuses("POST", "messages", {"content": "Go."} | fields(most + 1))
    assert door.ask(**fields(most))["answer"] == "OK."


@trials(
    "fields",
    case(
        "messages of an OpenAI request",
        ["api.completions.request.MESSAGES"],
        lambda n: {"messages": [{"role": "system", "content": "A"}] * n},
    ),
    case("its `stop` sequences", [16], lambda n: {"stop": ["A"] * n}),
)
def test_a_field_of_a_completion(door, row, most, fields):
    body = {"model": "assistant", "messages": [{"role": "user", "content": "Go."}]}
    with door.unchanged():
        response = door.api("POST", "/v1/chat/completions", body | fields(most + 1))
    assert row.error.startswith(f"HTTP {response.status_code}")
    row.hears(response.json()["error"]["message"])
    door.ok("POST", "/v1/chat/completions", body | fields(most))


@trials(
    "contents",
    case("messages that wait in a conversation", ["core.limits.WAITING_MESSAGES"], lambda n: ["x"] * n),
    case("their text together", ["core.limits.WAITING_CHARS"], lambda n: ["x" * (n // 4)] * 4),
)
def test_what_waits(door, most, contents):
    receipt, _ = door.held()
    path = f"conversations/{receipt['conversation_id']}"
    for content in contents(most):
        door.ok("POST", f"{path}/messages", {"content": content})
    door.refuses("POST", f"{path}/messages", {"content": "x"})
    door.ok("DELETE", path)


@trial("a user's messages a minute")
def test_messages_a_minute(door):
    models.Tenant.objects.filter(pk=door.tenant.pk).update(messages_per_minute=1)
    door.ask()
    Admission.objects.filter(user=door.user).update(at=timezone.now() + timedelta(minutes=5))
    assert "Retry-After" in door.refuses("POST", "messages", {"content": "More."}).headers
    Admission.objects.filter(user=door.user).update(at=timezone.now() - timedelta(seconds=61))
    door.ask()


@trial("a user's runs at once")
def test_runs_at_once(door):
    models.Tenant.objects.filter(pk=door.tenant.pk).update(runs_at_once=1)
    receipt, gate = door.held()
    assert "Retry-After" in door.refuses("POST", "messages", {"content": "More."}).headers
    gate.open()
    assert door.finish(receipt)["answer"] == "So"


@trial("tokens or money, by the day or month")
def test_a_budget(door):
    models.Budget.objects.create(tenant=door.tenant, user=door.user, tokens=1)
    assert "Retry-After" in door.refuses("POST", "messages", {"content": "Go."}).headers


def awaiting_approval(door):
    door.agent(needs_approval=["calculate"])
    turn = door.finish(door.begin_calls(Call("calculate", expression="1")))
    return turn, f"approvals/{turn['approvals'][0]['tool_execution_id']}"


@trial("the reason for a denial", "core.limits.REASON_CHARS")
def test_a_reason(door, most):
    turn, path = awaiting_approval(door)
    door.refuses("POST", path, {"approved": False, "reason": "x" * (most + 1)})
    door.ok("POST", path, {"approved": False, "reason": "x" * most})
    assert door.results(turn)[0]["content"].endswith("x" * most)


@trial("an open approval", "runs.recorder.APPROVAL_LASTS")
def test_an_approval(door, most):
    turn, path = awaiting_approval(door)
    approval = models.Approval.objects.get(conversation=turn["conversation_id"])
    assert round((approval.expires_at - approval.call.created_at).total_seconds() / 3600) == most / 3600
    approval.expires_at -= timedelta(seconds=most + 1)
    approval.save()
    assert door.ok("POST", path, {"approved": True})["approved"] is False
    door.failed(*door.results(turn))


@trial("the result that a client sends for its tool", "core.limits.MESSAGE_CHARS")
def test_a_clients_result(door, most):
    door.model.reply(Call("mine"))
    turn = door.ask(tools=[{"name": "mine"}])
    path = f"tool_results/{turn['client_calls'][0]['tool_execution_id']}"
    door.refuses("POST", path, {"output": "x" * (most + 1)})
    door.ok("POST", path, {"output": "x" * most})
    assert door.results(turn)[0]["tool_status"] == "success"
