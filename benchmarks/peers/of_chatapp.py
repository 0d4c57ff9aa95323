"""chatapp, by all that its page does around an answer: the sidebar's feed and what a partial loads, too."""

import asyncio
import re
import sys
from collections.abc import Sequence
from itertools import count
from uuid import uuid4

import aiohttp
import orjson

from benchmarks import doors
from benchmarks.answers import OPENING
from benchmarks.installation import Installation
from benchmarks.mock_model import NAME
from benchmarks.peers.product import Product
from benchmarks.peers.tab import DEFLATE, Tab
from benchmarks.processes import ROOT

_DIGEST = re.compile(r'name="digest" value="(\w+)"')
_AGENT = re.compile(r'<main [^>]*data-agent="([^"]*)"')
_LOADS = re.compile(r'hx-get="([^"]+)" hx-trigger="load"')
_UNREAD = re.compile(r'<li(?=[^>]* data-is="[^"]*unread)[^>]* id="listed-([\w-]+)"')


class Chatapp(Product):
    name = "chatapp"

    def __init__(self, installation: Installation, users: int) -> None:
        self._cookies = installation.run_module("benchmarks.peers.signing_in", str(users)).split()
        env = {**installation.env, "CHATAPP_MODEL_BASE_URL": installation.model_url, "CHATAPP_MODEL": NAME}
        super().__init__([sys.executable, "manage.py", "serve"], env, ROOT)

    def tabs(self, sessions: Sequence[aiohttp.ClientSession]) -> Sequence[Tab]:
        return [PageTab(http, cookie) for http, cookie in zip(sessions, self._cookies, strict=False)]


class PageTab(Tab):
    def __init__(self, http: aiohttp.ClientSession, cookie: str) -> None:
        super().__init__(http)
        http.headers["Cookie"] = cookie
        self._ids = count(1)
        self._frames: list[str] = []
        self._conversation = ""
        self._ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    async def open(self) -> None:
        async with self.http.get("/") as page:
            html = await page.text()
        [digest], self._agent = _DIGEST.findall(html), _AGENT.findall(html)[0]
        self._socket = await self.http.ws_connect(
            "/ws/page/", origin=str(page.url.origin()), compress=DEFLATE
        )
        await self._request(type="subscribe_list", digest=digest)
        await self._socket.receive_str()
        self._reader = asyncio.create_task(self._read())

    async def ask(self, prompt: str) -> None:
        new: dict[str, object] = {"conversation_id": None, "agent": self._agent or None, "attachments": []}
        await self._request(type="send", content=prompt, client_id=uuid4().hex, **new)
        if (outcome := await self._ended) != "completed":
            raise ConnectionError(outcome)

    def shows(self, text: str) -> bool:
        return doors.page_shows(self._frames, [text])

    async def close(self) -> None:
        await self._socket.close()
        await self._reader

    async def _request(self, **fields: object) -> None:
        await self._socket.send_json({**fields, "id": next(self._ids)})

    async def _read(self) -> None:
        try:
            async for message in self._socket:
                if message.type is aiohttp.WSMsgType.TEXT:
                    await self._take(message.data)
        finally:
            self._end("the socket closed")

    async def _take(self, frame: str) -> None:
        if frame.startswith("{"):
            reply = orjson.loads(frame)
            self._conversation = reply.get("conversation_id", self._conversation)
            if reply["type"] == "error":
                self._end(reply["message"])
            return
        self._frames.append(frame)
        if '-text"' in frame and (self.updates or OPENING in frame):
            self.text_changed()
        if "data-run-status" in frame and (outcome := doors.page_outcome(self._frames)):
            self._end(outcome)
        if "listed-" in frame and self._conversation in _UNREAD.findall(frame):
            await self._request(type="seen", conversation_id=self._conversation)
        for path in _LOADS.findall(frame):
            async with self.http.get(path, headers={"HX-Request": "true"}) as partial:
                await partial.read()

    def _end(self, outcome: str) -> None:
        if not self._ended.done():
            self._ended.set_result(outcome)
