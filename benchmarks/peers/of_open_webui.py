"""Open WebUI, offline and on SQLite. The prompt goes up by a POST, and the tokens come down a socket."""

import secrets
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import aiohttp

from benchmarks.mock_model import NAME
from benchmarks.peers.product import Product, environment
from benchmarks.peers.socketio import SocketIO
from benchmarks.peers.tab import Tab

_OFF = (
    "ENABLE_VERSION_UPDATE_CHECK",
    "ENABLE_COMMUNITY_SHARING",
    "ANONYMIZED_TELEMETRY",
    "ENABLE_OLLAMA_API",
    "ENABLE_TITLE_GENERATION",
    "ENABLE_TAGS_GENERATION",
    "ENABLE_FOLLOW_UP_GENERATION",
)


class OpenWebUI(Product):
    name = "Open WebUI"

    def __init__(self, venv: Path, model_url: str, folder: Path) -> None:
        self._users = _Users()
        env = environment(
            DATA_DIR=str(folder),
            HF_HOME=str(folder / "models"),
            OFFLINE_MODE="true",
            DO_NOT_TRACK="true",
            OLLAMA_BASE_URL=model_url.removesuffix("/v1"),  # Or it probes Ollama's ports, though that is off.
            OPENAI_API_BASE_URL=model_url,
            OPENAI_API_KEY="unused",
            WEBUI_ADMIN_EMAIL=self._users.admin["email"],
            WEBUI_ADMIN_PASSWORD=self._users.admin["password"],
            **dict.fromkeys(_OFF, "false"),
        )
        super().__init__([venv / "bin/open-webui", "serve"], env, folder)

    def tabs(self, sessions: Sequence[aiohttp.ClientSession]) -> Sequence[Tab]:
        return [_Tab(http, self._users, number) for number, http in enumerate(sessions)]


class _Users:
    def __init__(self) -> None:
        self.admin = {"email": "admin@example.com", "password": secrets.token_hex()}
        self._token = ""
        self._made: dict[int, Any] = {}

    async def get(self, http: aiohttp.ClientSession, number: int) -> Any:
        if not self._token:
            self._token = (await _call(http, "/api/v1/auths/signin", "", self.admin))["token"]
            everyone = {"principal_type": "user", "principal_id": "*", "permission": "read"}
            grant = {"id": NAME, "access_grants": [everyone]}
            await _call(http, "/api/v1/models/model/access/update", self._token, grant)
        if number not in self._made:
            name = f"user-{number}"
            account = {"name": name, "email": f"{name}@example.com", "password": uuid4().hex, "role": "user"}
            self._made[number] = await _call(http, "/api/v1/auths/add", self._token, account)
        return self._made[number]


class _Tab(Tab):
    def __init__(self, http: aiohttp.ClientSession, users: _Users, number: int) -> None:
        super().__init__(http)
        self._users, self._number = users, number
        self._text = ""

    async def open(self) -> None:
        self._user = await self._users.get(self.http, self._number)
        auth = {"token": self._user["token"]}
        self._socket = await SocketIO.connect(self.http, auth)
        await self._socket.emit("user-join", {"auth": auth})
        models = (await _call(self.http, "/api/models", self._user["token"]))["data"]
        self._model = next(model for model in models if model["id"] == NAME)

    async def ask(self, prompt: str) -> None:
        started = await _call(self.http, "/api/chat/completions", self._user["token"], self._request(prompt))
        await self._socket.emit("events:chat", {"chat_id": started["chat_id"], "data": {"type": "join"}})
        while True:
            name, event = await self._socket.receive()
            if name != "events" or event.get("shared"):
                continue
            match event["data"]:
                case {"data": {"type": "response.output_text.delta", "delta": delta}} if delta:
                    self._text += delta
                    self.text_changed()
                case {"type": "chat:message:error", "data": error}:
                    raise ConnectionError(f"the server reported {error}")
                case {"type": "chat:active", "data": {"active": False}}:
                    return

    def shows(self, text: str) -> bool:
        return self._text == text

    async def close(self) -> None:
        await self._socket.close()

    def _request(self, prompt: str) -> dict[str, object]:
        answer_id, user = str(uuid4()), self._user
        unused = dict.fromkeys(("voice", "image_generation", "code_interpreter", "web_search"), False)
        return {
            "stream": True,
            "model": NAME,
            "model_item": self._model,
            "params": {"model_controls": {}},
            "tool_ids": [],
            "tool_servers": [],
            "features": {**unused, "memory": True},
            "variables": {},
            "chat_variables": {},
            "session_id": self._socket.sid,
            "id": answer_id,
            "message_ids": [{"model_id": NAME, "message_id": answer_id, "modelIdx": 0}],
            "parent_id": None,
            "user_message": {
                "id": str(uuid4()),
                "parentId": None,
                "childrenIds": [answer_id],
                "role": "user",
                "user": {"id": user["id"], "name": user["name"]},
                "user_id": user["id"],
                "content": prompt,
                "timestamp": int(time.time()),
                "models": [NAME],
            },
            "background_tasks": {f"{task}_generation": True for task in ("title", "tags", "follow_up")},
        }


async def _call(http: aiohttp.ClientSession, path: str, token: str, body: object = None) -> Any:
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with http.request("GET" if body is None else "POST", path, json=body, headers=headers) as reply:
        return await reply.json()
