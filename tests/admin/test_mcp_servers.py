import shlex
import sys
import threading

import pytest
from django.contrib.admin.models import LogEntry

from chatapp.models import McpServer
from chatapp.tools import catalogue
from chatapp.tools.mcp import client, servers
from chatapp.tools.mcp.secrets import seal, unseal
from tests.admin.pages import act, errors, url
from tests.support.mcp_server import HttpServer, StdioServer

ADD = url(McpServer, "add")
PUBLIC = {"name": "lab", "url": "https://lab.example/mcp", "call_seconds": 60, "needs_approval": "on"}
TOOLS = [{"name": name, "description": "", "parameters": {}} for name in ("read", "write")]
SECRET = "open-sesame"


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    with HttpServer(tmp_path_factory.mktemp("mcp")) as server:
        yield server


@pytest.fixture
def local(web):
    return PUBLIC | {"url": web.url, "allow_private": "on"}


@pytest.fixture
def row(owner):
    sealed = seal({"authorization": SECRET})
    return McpServer.objects.create(
        tenant=owner.tenant, name="lab", url=PUBLIC["url"], tools=TOOLS, encrypted_secrets=sealed
    )


def post(browser, address, data, **more):
    return browser.post(address, data | {"tenant": browser.user.tenant_id}, **more)


def press_test(browser, address, data):
    """The page that follows the button, and its last message."""
    page = post(browser, address, data | {"_test": ""}, follow=True)
    return page.text, str(list(page.context["messages"])[-1])


def asking(tenant):
    offered = catalogue.offered(tenant.pk)
    return {name: tool.needs_approval for name, tool in offered.items() if name.startswith("lab__")}


def test_testing_saves_the_form_and_stores_the_tools(root, web, local):
    form = local | {"url": f"{web.origin}/locked"}
    _, message = press_test(root, ADD, form)
    assert "HTTP 401" in message
    server = McpServer.objects.get()
    assert (server.tools, server.listed_at) == ([], None)

    page, message = press_test(
        root, url(server, "change"), form | {"headers": f"Authorization: Bearer {SECRET}"}
    )
    assert message == "Connected. It lists 11 tools."
    assert "lab__add" in page
    assert "&lt;b&gt;picture&lt;/b&gt;" in page
    assert all(asking(server.tenant).values())
    [add] = catalogue.pick(server.tenant_id, ["lab__add"])
    assert (add.spec.description, add.spec.parameters["required"]) == ("Add two whole numbers.", ["a", "b"])


def test_a_command_is_tested_too(root, tmp_path):
    _, message = press_test(root, ADD, PUBLIC | {"url": ""} | StdioServer(tmp_path).fields())
    assert message == "Connected. It lists 11 tools."


def test_only_a_superuser_reads_the_command_and_its_output(root, staff):
    source = "import os, sys; sys.exit('<i>Unknown</i> key ' + os.environ['API_KEY'])"
    form = PUBLIC | {"url": "", "command": shlex.join([sys.executable, "-c", source])}
    page, message = press_test(root, ADD, form | {"environment": f"API_KEY={SECRET}"})
    assert "ended with status 1" in message
    assert "&lt;i&gt;Unknown&lt;/i&gt; key [hidden]" in page

    page, message = press_test(staff, url(McpServer.objects.get(), "change"), {})
    assert "ended with status 1" in message
    assert "Unknown" not in page + staff.get(url(McpServer)).text


def test_a_failed_test_keeps_the_tools_and_a_good_one_forgets_trust_in_lost_tools(root, row, local, web):
    form = local | {"remove_secrets": "on", "trusted_tools": ["read"]}
    page, message = press_test(root, url(row, "change"), form | {"url": f"{web.origin}/page"})
    assert "<h1>Welcome" not in page
    assert "text/html" in message
    assert asking(row.tenant) == {"lab__read": False, "lab__write": True}
    press_test(root, url(row, "change"), form)
    assert McpServer.objects.get().trusted_tools == []


def test_too_many_tools_or_tests_are_refused(root, local, monkeypatch):
    monkeypatch.setattr(client, "TOOLS", 3)
    assert "more than 3 tools" in press_test(root, ADD, local)[1]
    monkeypatch.setattr(servers, "_listings", threading.Semaphore(0))
    assert "being tested already" in press_test(root, url(McpServer.objects.get(), "change"), local)[1]


def test_a_name_that_was_public_when_saved_is_judged_again(staff, web, monkeypatch):
    monkeypatch.setattr("chatapp.core.http._resolve", lambda host: [])
    assert "private or local" in press_test(staff, ADD, PUBLIC | {"url": web.url})[1]
    assert McpServer.objects.get().tools == []


def test_staff_choose_which_tools_need_approval(staff, row):
    assert errors(post(staff, url(row, "change"), PUBLIC | {"trusted_tools": ["read"]})) == {}
    assert asking(row.tenant) == {"lab__read": False, "lab__write": True}
    assert "trusted_tools" in errors(post(staff, url(row, "change"), PUBLIC | {"trusted_tools": ["other"]}))
    post(staff, url(row, "change"), PUBLIC | {"needs_approval": ""})
    assert asking(row.tenant) == {"lab__read": False, "lab__write": False}


def test_headers_are_encrypted_and_never_shown(staff):
    form = PUBLIC | {"headers": f"Authorization: Bearer {SECRET}\r\n\r\nX-Team:  a:b "}
    refused = post(staff, ADD, form | {"call_seconds": 0})
    assert "Type this again" in errors(refused)["headers"]
    post(staff, ADD, form)
    server = McpServer.objects.get()
    assert unseal(server.encrypted_secrets) == {"authorization": f"Bearer {SECRET}", "x-team": "a:b"}
    post(staff, url(server, "change"), form)
    pages = [refused, *map(staff.get, [url(McpServer), url(server, "change"), url(server, "history")])]
    for text in [*(page.text for page in pages), [*McpServer.objects.values(), *LogEntry.objects.values()]]:
        assert SECRET not in str(text)


def test_stored_headers_are_kept_but_do_not_follow_to_another_address(staff, row):
    def after(**changes):
        problems = errors(post(staff, url(row, "change"), PUBLIC | changes))
        return problems or unseal(McpServer.objects.get().encrypted_secrets)

    assert after(call_seconds=5) == {"authorization": SECRET}
    assert "address has changed" in after(url="https://other.example/mcp")["headers"]
    assert "remove_secrets" in after(headers="A: b", remove_secrets="on")
    assert after(url="https://other.example/mcp", headers="A: b") == {"a": "b"}
    assert after(remove_secrets="on") == {}


def test_an_environment_does_not_become_headers(root, row):
    McpServer.objects.update(url="", command="program")
    assert "stored environment" in errors(post(root, url(row, "change"), PUBLIC))["headers"]


def test_staff_get_no_command_and_no_private_address(staff, row, local):
    before = McpServer.objects.values().get()
    for address in [ADD, url(row, "change")]:
        form = {"name": "new", "remove_secrets": "on"}
        assert "Only a superuser" in errors(post(staff, address, local | form))["url"]
        assert "url" in errors(post(staff, address, PUBLIC | form | {"url": "", "command": "program"}))
    extras = {"allow_private": "on", "command": "program", "environment": "A=b"}
    assert errors(post(staff, url(row, "change"), PUBLIC | extras)) == {}
    assert McpServer.objects.values().get() == before


@pytest.mark.parametrize("privilege", [{"allow_private": True}, {"url": "", "command": "program"}])
def test_of_a_superusers_server_staff_change_only_the_approvals(staff, row, privilege):
    McpServer.objects.update(**privilege)
    before = McpServer.objects.values().get()
    changes = {"url": "https://other.example", "command": "other", "headers": "A: b", "environment": "A=b"}
    changes |= {"remove_secrets": "on", "call_seconds": 1, "trusted_tools": ["read"]}
    assert errors(post(staff, url(row, "change"), PUBLIC | changes)) == {}
    staff.post(url(row, "delete"), {"post": "yes"})
    act(staff, "delete_selected", row, post="yes")
    assert McpServer.objects.values().get() == before | {"trusted_tools": ["read"]}


def test_another_tenant_cannot_test_it_and_may_use_the_name(stranger, web, owner):
    server = web.register(owner.tenant)
    post(stranger, url(server, "change"), {"_test": ""})
    assert McpServer.objects.get().listed_at == server.listed_at
    stranger.post(ADD, PUBLIC | {"tenant": owner.tenant_id})
    assert McpServer.objects.exclude(pk=server.pk).get().tenant == stranger.user.tenant


def test_a_name_is_taken_once_and_stays(staff, root, row):
    for browser in (staff, root):
        assert errors(post(browser, ADD, PUBLIC)) == {"name": "An MCP server with this name already exists."}
    post(root, url(row, "change"), PUBLIC | {"name": "renamed"})
    assert McpServer.objects.get().name == "lab"


def test_bad_input_names_its_field_and_cause(root):
    stdio = {"url": "", "command": "program"}
    for changes, field, cause in [
        ({"name": "a__b"}, "name", "single hyphens"),
        ({"name": "a" * 33}, "name", "at most 32"),
        ({"url": ""}, "url", "either an address or a command"),
        ({"command": "program"}, "url", "either an address or a command"),
        ({"url": "ftp://lab.example"}, "url", "must start with http"),
        ({"url": "https://me:pw@lab.example"}, "url", "user name or password"),
        ({"url": "http://localhost/mcp"}, "url", "turn on “Allow a private address”"),
        ({"url": "https://a\0b"}, "url", "Null"),
        ({"headers": "A: b\nBearer token"}, "headers", "Line 2 is not of the form"),
        ({"headers": "A: b\nA: c"}, "headers", "Line 2 repeats"),
        ({"headers": "Host: other"}, "headers", "belongs to the protocol"),
        ({"headers": "A: " + "b" * 16_000}, "headers", "at most 16000"),
        ({"environment": "A=b"}, "environment", "with a command"),
        (stdio | {"headers": "A: b"}, "headers", "with an address"),
        (stdio | {"command": "program 'open"}, "command", "no closing quotation"),
        (stdio | {"environment": "1A=b"}, "environment", "variable's name"),
        (stdio | {"environment": "A=\0"}, "environment", "Null"),
        ({"call_seconds": 3_601}, "call_seconds", "3600"),
    ]:
        assert cause in errors(post(root, ADD, PUBLIC | changes | {"_test": ""}))[field], changes
    assert not McpServer.objects.exists()
