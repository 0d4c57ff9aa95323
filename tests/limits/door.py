"""One trial's way into the server, as the administrator of a tenant of its own."""

import asyncio
import html
from contextlib import contextmanager
from itertools import count

from django.test import Client

from chatapp import models
from chatapp.accounts import tokens, users
from chatapp.agents import defaults
from chatapp.agents import members as rosters
from tests.limits.server import until
from tests.support import sockets
from tests.support.model_server import Call, Gate

_numbers = count(1)
_CSRF = "a" * 32
_STATUS = {"invalid": 422, "too_large": 413, "rate_limited": 429, "over_budget": 429, "not_found": 404}
_KEPT = [
    (models.User, "tenant", "password", "instructions"),
    (models.ApiToken, "user__tenant"),
    (models.Agent, "tenant", "version"),
    (models.Folder, "user__tenant"),
    (models.Conversation, "tenant", "title", "instructions", "always_approved", "pinned", "head", "seq"),
    (models.Message, "conversation__tenant", "status"),
    (models.Feedback, "conversation__tenant", "comment"),
    (models.Share, "conversation__tenant"),
    (models.Collection, "tenant", "description"),
    (models.Document, "collection__tenant"),
    (models.Attachment, "user__tenant"),
    (models.Import, "user__tenant"),
    (models.Case, "tenant"),
    (models.Provider, "tenant"),
    (models.McpServer, "tenant"),
    (models.Invitation, "tenant"),
]


class Door:
    def __init__(self, server, row):
        number = next(_numbers)
        self.server, self.model, self.row = server, server.model, row
        self.tenant = defaults.tenant(f"tenant{number}")
        self.user = users.add(f"user{number}", self.tenant, staff=True)
        self.token = tokens.issue(self.user)[1]
        self.address = f"2001:db8:{number:x}::1"
        """What a proxy would say of it, so that no trial uses up another's tries."""

    @contextmanager
    def unchanged(self):
        """Nothing of the tenant's is added, changed or lost meanwhile, and no file is left behind."""

        def state():
            return {
                table: set(map(str, table.objects.filter(**{path: self.tenant}).values_list("pk", *columns)))
                for table, path, *columns in _KEPT
            }

        rows, files = state(), self.server.files()
        yield
        assert state() == rows
        assert self.server.files() <= files

    def api(self, method, path, body=None, headers=None, **options):
        path = path if path.startswith("/") else f"/api/v1/{path}"
        headers = sockets.bearer(self.token) | (headers or {})
        return self.server.http(method, path, json=body, headers=headers, **options)

    def ok(self, *request, **options):
        response = self.api(*request, **options)
        assert response.status_code < 300, response.text[:1000]
        return response.json() if response.content else None

    def refuses(self, *request, **options):
        with self.unchanged():
            response = self.api(*request, **options)
        assert response.status_code >= 400, response.text[:1000]
        error = response.json()["error"]
        self.row.hears(error["message"], error["code"])
        assert response.status_code == _STATUS[error["code"]]
        return response

    def page(self, path, form=None, *, signed_in=True, **options):
        """Posts the form, if there is one. The response's `words` are as the browser shows them."""
        cookies = {"csrftoken": _CSRF}
        if signed_in:
            (browser := Client()).force_login(self.user)
            cookies["sessionid"] = browser.cookies["sessionid"].value
        headers = {"X-CSRFToken": _CSRF, "X-Forwarded-For": self.address}
        method = "GET" if form is None else "POST"
        response = self.server.http(method, path, data=form, cookies=cookies, headers=headers, **options)
        if "messages" in response.cookies and response.is_redirect:
            cookies["messages"] = response.cookies["messages"]
            response = self.server.http("GET", response.headers["Location"], cookies=cookies)
        response.words = html.unescape(response.text)
        return response

    def on_socket(self, talk):
        async def connected():
            async with sockets.over_tcp(self.server.url, self.token) as socket:
                return await talk(socket)

        return asyncio.run(connected())

    def agent(self, name="assistant", members=(), **fields):
        fields |= {"kind": "team"} if members else {}
        agent, _ = self.tenant.agents.update_or_create(defaults=fields, name=name)
        rosters.replace(agent, members)
        return agent

    def start(self, content="Go.", **fields):
        return self.ok("POST", "messages", {"content": content, **fields})

    def finish(self, receipt):
        return self.ok("GET", f"runs/{receipt['run_id']}?wait=true")

    def ask(self, content="Go.", **fields):
        return self.start(content, wait=True, **fields)

    def held(self, **fields):
        """Starts a run whose model has said "So", as is stored, and then waits at the gate."""
        self.model.reply("So", gate := Gate())
        receipt = self.start(**fields)
        until(
            models.Event.objects.filter(
                conversation=receipt["conversation_id"], frame__contains='"So"'
            ).exists
        )
        return receipt, gate

    def begin_calls(self, *calls):
        self.tenant.agents.filter(name="assistant").update(tools=sorted({call.name for call in calls}))
        self.model.reply(*calls)
        return self.start()

    def results(self, receipt):
        """The tool messages of a run, which must have gone on to its answer."""
        turn = self.finish(receipt)
        assert (turn["status"], turn["answer"]) == ("completed", "OK."), turn["error"]
        return turn["tool_calls"]

    def call(self, tool, /, **arguments):
        [result] = self.results(self.begin_calls(Call(tool, **arguments)))
        return result

    def failed(self, result):
        assert result["tool_status"] == "failed", result["content"][:1000]
        self.row.hears(result["content"])

    def run_failed(self, turn):
        """The question stays, so that it can be tried again."""
        assert turn["status"] == "failed"
        self.row.hears(turn["error"]["message"], turn["error"]["code"])
        assert models.Message.objects.filter(pk=turn["message_id"], status="complete").exists()
