"""Chainlit, with no sign-in and no storage. The prompt goes up one socket, and the tokens come down it."""

import shutil
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import aiohttp

from benchmarks.peers.product import Product, environment
from benchmarks.peers.socketio import SocketIO
from benchmarks.peers.tab import Tab


class Chainlit(Product):
    name = "Chainlit"

    def __init__(self, venv: Path, model_url: str, folder: Path) -> None:
        app = shutil.copy(Path(__file__).with_name("chainlit_app.py"), folder)
        env = environment(OPENAI_BASE_URL=model_url, OPENAI_API_KEY="unused")
        super().__init__([venv / "bin/chainlit", "run", app, "--headless"], env, folder)

    def tabs(self, sessions: Sequence[aiohttp.ClientSession]) -> Sequence[Tab]:
        return [_Tab(http) for http in sessions]


class _Tab(Tab):
    _text = ""

    async def open(self) -> None:
        blank = {"threadId": "", "userEnv": "{}", "chatProfile": ""}
        auth = {"clientType": "webapp", "sessionId": str(uuid4()), **blank}
        self._socket = await SocketIO.connect(self.http, auth)
        await self._socket.emit("connection_successful")
        while (await self._socket.receive())[0] != "clear_call_fn":  # The greeting's last event.
            pass

    async def ask(self, prompt: str) -> None:
        message = {
            "threadId": "",
            "id": str(uuid4()),
            "name": "User",
            "type": "user_message",
            "output": prompt,
            "createdAt": datetime.now(UTC).isoformat(),
            "metadata": {},
        }
        await self._socket.emit("client_message", {"message": message, "fileReferences": []})
        while True:
            match await self._socket.receive():
                case ("stream_start", {"output": token}) | ("stream_token", {"token": token}) if token:
                    self._text += token
                    self.text_changed()
                case "task_end", _:
                    return

    def shows(self, text: str) -> bool:
        return self._text == text

    async def close(self) -> None:
        await self._socket.emit("clear_session")
        await self._socket.close()
