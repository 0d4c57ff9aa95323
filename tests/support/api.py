"""One user's REST and websocket API, in this process."""

import json

from django.test import Client

from chatapp.accounts import tokens
from chatapp.models.transactions import borrow
from tests.support import sockets
from tests.support.replica import replay


class Api:
    def __init__(self, user, *, service=False):
        self.user = user
        self.stored_token, self.token = tokens.issue(user, is_service=service)

    def socket(self, **headers):
        return sockets.in_process("/ws/v1/", sockets.bearer(self.token) | _dashed(headers))

    def call(self, method, path, body=None, **headers):
        data = body if isinstance(body, str | bytes) else "" if body is None else json.dumps(body)
        headers = sockets.bearer(self.token) | _dashed(headers)
        client = Client(enforce_csrf_checks=True)
        return client.generic(method, f"/api/v1/{path}", data, "application/json", headers=headers)

    async def acall(self, *args, **headers):
        return await borrow(self.call, *args, **headers)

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
