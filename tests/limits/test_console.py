"""The console's forms and actions."""

import re

from chatapp import models
from tests.limits.table import case, trial, trials
from tests.support.trees import plant


def text(n):
    return "x" * n


def address(n):
    return "http://127.0.0.1/".ljust(n, "x")


@trials(
    "table, field, value",
    case("a name: of a provider, model, group or test set", ["Provider.name"], "provider", "name", text),
    case(
        "an address: of a provider, a search service or an MCP server",
        ["Provider.base_url"],
        "provider",
        "base_url",
        address,
    ),
    case("an API key", ["admin.secret_fields.KEY_CHARS"], "provider", "api_key", text),
    case("a provider's `silence_seconds`", ["Provider.silence_seconds"], "provider", "silence_seconds", int),
    case("a model's `context_tokens`", ["core.limits.CONTEXT_TOKENS"], "chatmodel", "context_tokens", int),
    case(
        "JSON that is typed into an agent's form",
        ["admin.agent_form.TYPED_JSON_CHARS"],
        "agent",
        "params",
        lambda n: f'{{"a": "{text(n - 9)}"}}',
    ),
    case("an MCP server's name", ["McpServer.name"], "mcpserver", "name", text),
    case("its command", ["McpServer.command"], "mcpserver", "command", text),
    case("its headers; its environment", ["tools.mcp.headers.CHARS"], "mcpserver", "headers", text),
    case("its `call_seconds`", ["McpServer.call_seconds"], "mcpserver", "call_seconds", int),
    case(
        "an identity provider's secret",
        ["admin.secret_fields.KEY_CHARS"],
        "identityprovider",
        "client_secret",
        text,
    ),
    case(
        "its tables of values, groups and tenants",
        ["IdentityProvider.group_names"],
        "identityprovider",
        "group_names",
        text,
    ),
    case(
        "an allowed origin",
        ["AllowedOrigin.origin"],
        "allowedorigin",
        "origin",
        lambda n: "://example.org".rjust(n, "x"),
    ),
    case("a tenant's `retention_days`", ["Tenant.retention_days"], "tenant", "retention_days", int),
)
def test_a_field(door, row, most, table, field, value):
    door.user.is_superuser = True
    door.user.save()
    with door.unchanged():
        at, past = (door.page(f"/admin/chatapp/{table}/add/", {field: value(n)}) for n in (most, most + 1))
    assert (at.status_code, past.status_code, row.quotes[0] in errors(at)) == (200, 200, False)
    row.hears(errors(past))


def errors(page):
    return " ".join(re.findall(r'class="errorlist.*?</ul>', page.words, re.S))


@trial("a search in the console", "core.limits.SEARCH_CHARS")
def test_a_search(door, row, most):
    at, past = (door.page(f"/admin/chatapp/conversation/?q={text(n)}").words for n in (most, most + 1))
    assert row.quotes[0] not in at
    row.hears(past)


@trials(
    "action",
    case("conversations in one action", ["admin.conversation_actions.MOST_AT_ONCE"], "archive"),
    case("conversations made into cases at once", ["admin.evaluation.making.MOST_AT_ONCE"], "make_case"),
)
def test_an_action(door, row, most, action):
    owned = (models.Conversation(tenant=door.tenant, user=door.user) for _ in range(most + 1))
    first, *_ = models.Conversation.objects.bulk_create(owned)
    form = {"action": action, "select_across": 1, "index": 0, "_selected_action": first.pk}
    with door.unchanged():
        row.hears(door.page("/admin/chatapp/conversation/", form).words)


@trial("a flag's note", "runs.oversight.NOTE_CHARS")
def test_a_note(door, row, most):
    form = {"action": "flag", "_selected_action": plant(door.user, "Q A")[0], "post": "yes"}
    row.hears(door.page("/admin/chatapp/conversation/", form | {"note": text(most + 1)}).words)
    assert door.user.conversations.get().flagged_at is None
    door.page("/admin/chatapp/conversation/", form | {"note": text(most)})
    assert door.user.conversations.get().flag_note == text(most)


@trial("the dashboard's period", "figures.periods.MOST_DAYS")
def test_a_period(door, row, most):
    at, past = (door.page(f"/admin/dashboard/?days={days}") for days in (most, most + 1))
    assert at.status_code == 200
    assert "less than or equal" not in at.words
    row.hears(re.search("less than or equal to .{3}", past.words)[0])
