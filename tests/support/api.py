"""One user's REST and websocket API, in this process."""

import asyncio
import json
from dataclasses import dataclass

from django.test import Client
from django.utils.datastructures import CaseInsensitiveMapping

from chatapp.accounts import tokens
from chatapp.models.transactions import borrow
from tests.support import openapi, sockets
from tests.support.replica import replay


@dataclass
class Response:
    status_code: int
    headers: CaseInsensitiveMapping
    content: bytes

    def json(self):
        return json.loads(self.content)


async def over_asgi(method, target, body=None, headers=None, *, leave=None):
    """Through the whole application, as a server would call it. The caller hangs up on the event `leave`."""
    from chatapp.asgi import application

    path, _, query = target.partition("?")
    data = b"" if body is None else json.dumps(body).encode()
    headers = {"Host": "testserver", "Content-Length": str(len(data))} | (headers or {})
    pairs = [(name.lower().encode(), value.encode("latin-1")) for name, value in headers.items()]
    scope = {"type": "http", "method": method, "path": path, "query_string": query.encode(), "headers": pairs}
    unread, sent, leave = [{"type": "http.request", "body": data}], [], leave or asyncio.Event()

    async def receive():
        if unread:
            return unread.pop()
        await leave.wait()
        return {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)
        if message.get("body", b"").startswith(b": open"):  # An event stream would never end.
            leave.set()

    async with asyncio.timeout(sockets.PATIENCE):
        await application(scope, receive, send)
    if not sent:
        return None
    response = Response(
        sent[0]["status"],
        CaseInsensitiveMapping({name.decode(): value.decode() for name, value in sent[0]["headers"]}),
        b"".join(message.get("body", b"") for message in sent[1:]),
    )
    if method != "OPTIONS":
        openapi.check(method, path, response.status_code, response.headers["Content-Type"], response.content)
    return response


class Api:
    def __init__(self, user, *, service=False, **grants):
        self.user = user
        self.stored_token, self.token = tokens.issue(user, is_service=service, **grants)

    def socket(self, **headers):
        return sockets.in_process("/ws/v1/", sockets.bearer(self.token) | _dashed(headers))

    def call(self, method, path, body=None, **headers):
        data = body if isinstance(body, str | bytes) else "" if body is None else json.dumps(body)
        headers = sockets.bearer(self.token) | _dashed(headers)
        client = Client(enforce_csrf_checks=True)
        return client.generic(method, f"/api/v1/{path}", data, "application/json", headers=headers)

    async def acall(self, *args, **headers):
        return await borrow(self.call, *args, **headers)

    async def request(self, method, path, body=None, *, leave=None, **headers):
        """For what Django's client does not reach: waiting, event streams and CORS."""
        headers = sockets.bearer(self.token) | _dashed(headers)
        return await over_asgi(method, f"/api/v1/{path}", body, headers, leave=leave)

    async def snapshot(self, receipt):
        """The conversation, having checked that its whole log says the same."""
        final = (await self.acall("GET", f"conversations/{receipt['conversation_id']}")).json()
        async with self.socket() as socket:
            await socket.ok("subscribe", conversation_id=final["id"], after=0)
            while len(socket.events) < final["seq"]:
                await socket.frame()
        assert replay(final, socket.events) == final
        return final


def _dashed(headers):
    return {name.replace("_", "-"): value for name, value in headers.items()}
