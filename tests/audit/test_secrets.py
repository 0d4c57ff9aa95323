"""A secret in every place that takes one, and services that repeat it in their refusals."""

import json
import logging
import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.management import call_command
from yarl import URL

from chatapp.admin import console
from chatapp.core import http
from chatapp.knowledge import collections, vectors
from chatapp.models import (
    Agent,
    AuditEntry,
    Conversation,
    EmbeddingModel,
    IdentityProvider,
    McpServer,
    Provider,
    Run,
    SearchService,
)
from chatapp.models.transactions import borrow
from chatapp.tools.web import brave
from tests.admin.pages import PROVIDER, act, errors, url
from tests.support.audit import tables_holding
from tests.support.documents import stock
from tests.support.model_server import Call, Refuse

MARK = "Zq7planted"
PLACES = ["provider", "header", "caller", "search", "model_variable", "embedding_variable", "identity"]
SECRET = {place: f"{MARK}-{place}-4821" for place in [*PLACES, "environment"]}


class Tattler(BaseHTTPRequestHandler):
    """Refuses everything, and repeats in the refusal what it was sent."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.heard.append(f"{self.headers}{body}")
        said = "Bad: " + " ".join(value for value in [*self.headers.values(), body] if MARK in value)
        if self.path.endswith("openid-configuration"):
            places = "issuer", "authorization_endpoint", "token_endpoint", "jwks_uri"
            return self.answer(200, dict.fromkeys(places, self.server.url))
        return self.answer(
            400, {"error": {"code": said, "message": said, "detail": said}, "error_description": said}
        )

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_DELETE = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def tattler(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Tattler)
    server.heard, server.url = [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(brave, "ENDPOINT", URL(server.url))
    monkeypatch.setattr(http, "is_public", lambda address: address == "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


async def test_no_secret_comes_back(api, socket, model, root, tattler, settings, uploads, caplog, capfd):
    caplog.set_level(logging.INFO)
    seen = []

    def submit(registered, form, button="_save"):
        """First with a mistake, so that the form is drawn again."""
        form = {"tenant": api.user.tenant_id, "allow_private": "on", button: "1"} | form
        seen.append(refused := root.post(url(registered, "add"), form | {"tenant": "none"}))
        assert errors(refused)
        seen.append(saved := root.post(url(registered, "add"), form, follow=True))
        assert saved.redirect_chain, errors(saved)

    def plant():
        settings.MODEL_API_KEY = SECRET["model_variable"]
        settings.EMBEDDING_BASE_URL, settings.EMBEDDING_MODEL = tattler.url, "small"
        settings.EMBEDDING_API_KEY = SECRET["embedding_variable"]
        stock(collections.create(api.user.tenant_id, "handbook"), {"a.md": "Text."})
        vectors.fill(lambda: False)
        keyed = {"base_url": tattler.url, "api_key": SECRET["provider"], "is_default": ""}
        submit(Provider, PROVIDER | keyed, "_test")
        provider = Provider.objects.get(name="Vendor")
        seen.append(root.get(f"/admin/chatapp/provider/{provider.pk}/models/", follow=True))
        submit(SearchService, {"kind": "brave", "api_key": SECRET["search"]})
        for row in SearchService.objects.get(), EmbeddingModel.objects.create(provider=provider, name="e"):
            seen.append(root.get(act(root, "test", row).url))
        client = {"issuer": tattler.url, "client_id": "chatapp", "client_secret": SECRET["identity"]}
        client |= {"name": "Work", "scopes": "openid", "secret_method": "client_secret_post"}
        submit(IdentityProvider, client, "_test")
        headers = f"Authorization: Bearer {SECRET['header']}"
        submit(McpServer, {"name": "far", "url": tattler.url, "headers": headers, "call_seconds": 9}, "_test")
        crash = shlex.join([sys.executable, "-c", "import os, sys; sys.exit(os.environ['KEY'])"])
        near = {"name": "near", "command": crash, "environment": f"KEY={SECRET['environment']}"}
        submit(McpServer, near | {"call_seconds": 9}, "_test")
        assert "[hidden]" in seen[-1].text
        McpServer.objects.update(
            tools=[{"name": "go", "description": "", "parameters": {"type": "object"}}], needs_approval=False
        )
        Agent.objects.update(tools=["far__go", "near__go", "web_search"])

    def look_everywhere():
        assert Run.objects.filter(status="failed").count() == 3
        for registered in console._registry:
            seen.append(root.get(url(registered)))
        for registered in Provider, IdentityProvider, SearchService, McpServer, Conversation, AuditEntry:
            seen.extend(root.get(url(row, "change")) for row in registered.objects.all())
        conversations = Conversation.objects.all()
        exports = [act(root, action, *conversations) for action in ("export", "export_lines")]
        exports += [act(root, "export", *each.objects.all()) for each in (Agent, AuditEntry)]
        assert all("attachment" in each["Content-Disposition"] for each in exports)
        seen.extend([*exports, api.call("GET", "export?format=json")])
        for command in "exportagents", "exporttranscripts", "exportaudit":
            call_command(command)
        assert [each.request["PATH_INFO"] for each in seen if MARK.encode() in each.getvalue()] == []
        assert tables_holding(MARK) == tables_holding(api.token) == set()

    await borrow(plant)
    model.reply(Call("far__go"), Call("near__go"), Call("web_search", query="news"))
    model.reply(Refuse(400, json.dumps({"error": {"message": f"Bad: {SECRET['model_variable']}"}})))
    for fields in {}, {"model": "large"}:
        await socket.finished(await socket.send("Go.", **fields))
    model.reply(Call("far__go"))
    model.reply(Refuse(400))
    await socket.finished(await socket.send("Go.", mcp_headers={"far": {"X-Own": SECRET["caller"]}}))
    await borrow(look_everywhere)

    sent = str([tattler.heard, model.headers])
    assert [place for place in PLACES if SECRET[place] not in sent] == []
    assert MARK not in str([socket.events, model.requests, caplog.text, capfd.readouterr()])
