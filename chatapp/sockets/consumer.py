"""A websocket that takes requests one at a time and follows conversations meanwhile."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Coroutine, Mapping
from contextlib import aclosing, suppress
from functools import partial
from typing import Any, TypeVar
from uuid import UUID

from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncWebsocketConsumer
from django.db import Error as DatabaseFailure

from chatapp.conversations import queries, switching
from chatapp.core import jsontext, limits
from chatapp.core.errors import ChatError, Forbidden, Invalid, RateLimited, TooLarge, Unauthorized
from chatapp.models import User
from chatapp.models.transactions import borrow
from chatapp.runs import actions
from chatapp.runs.failures import explain
from chatapp.runs.queueing import Receipt
from chatapp.sockets import requests

logger = logging.getLogger(__name__)
T = TypeVar("T")

RECHECK_SECONDS = 30.0
_PARSED_ON_THE_LOOP = 100_000
_CLOSE_CODES = {"unauthorized": 4401, "forbidden": 4403, "invalid": 4422}


class Socket(AsyncWebsocketConsumer):  # type: ignore[misc]
    """A door gives it `authenticate` and `feed`."""

    is_eval = False

    def __init__(self) -> None:
        super().__init__()
        self._tasks: set[asyncio.Task[None]] = set()
        self._subscriptions: dict[UUID, asyncio.Task[None]] = {}
        # Held while a request is served, so that its reply goes out before the events that it causes.
        self._turn = asyncio.Lock()
        self._closed = False

    def authenticate(self) -> User:
        """Who is calling, asked anew for each request. Runs in a thread."""
        raise NotImplementedError

    def feed(self, conversation_id: UUID, after: int | None) -> AsyncGenerator[list[str], None]:
        """The frames that show a conversation from a cursor on."""
        raise NotImplementedError

    async def __call__(self, *connection: Any) -> None:
        try:
            await super().__call__(*connection)
        finally:
            for task in self._tasks:
                task.cancel()

    async def dispatch(self, message: Mapping[str, Any]) -> None:
        """Channels' own hops to its one database thread for every message."""
        await getattr(self, get_handler_name(message))(message)

    async def admit(self) -> None:
        """Check the credentials now, and then again for as long as the socket is open."""
        await borrow(self.authenticate)
        self.spawn(self._recheck())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self._closed:
            return
        async with self._turn:
            echo: dict[str, object] = {}
            try:
                frame = await self.read(text_data)
                echo = requests.echo(frame)
                reply = {"type": "ok", **await self.serve(frame)}
            except Exception as failure:
                await self.refuse(explain(failure), echo)
            else:
                await self.send(jsontext.dump(reply | echo))

    async def read(self, text: str | None) -> dict[str, Any]:
        if text is None:
            raise Invalid("Send JSON in text frames, not binary ones.")
        if len(text) > limits.REQUEST_BYTES:
            raise TooLarge(f"A frame holds up to {limits.REQUEST_BYTES:,} bytes.")
        if len(text) > _PARSED_ON_THE_LOOP:
            return await asyncio.to_thread(jsontext.parse_object, text)
        return jsontext.parse_object(text)

    def parse(self, frame: dict[str, Any]) -> requests.Request:
        return requests.parse(frame)

    async def serve(self, frame: dict[str, Any]) -> dict[str, object]:
        """Returns what the `ok` carries."""
        match request := self.parse(frame):
            case requests.Send():
                question = request.question(request.conversation_id, is_eval=self.is_eval)
                return self._follow_up(await self._as_caller(lambda user: actions.send(user, question)))
            case requests.Retry(run_id=run_id, mcp_headers=headers):
                retry = partial(actions.retry, run_id=run_id, mcp_headers=headers, wishes=request.wishes())
                return self._follow_up(await self._as_caller(retry))
            case requests.Edit() | requests.Regenerate() | requests.Continue():
                return self._follow_up(await self._as_caller(request.apply))
            case requests.Switch(message_id=message_id):
                switched = await self._as_caller(lambda user: switching.switch(user, message_id))
                return {"conversation_id": switched.id, "head_id": switched.head_id}
            case requests.Cancel(run_id=run_id):
                return {"status": await self._as_caller(lambda user: actions.cancel(user, run_id))}
            case requests.Steer(run_id=run_id):
                return {"status": await self._as_caller(lambda user: actions.steer(user, run_id))}
            case requests.Approve(tool_execution_id=call_id) | requests.ToolResult(tool_execution_id=call_id):
                return await self._as_caller(partial(request.apply, call_id=call_id))
            case requests.Subscribe(conversation_id=wanted, after=after):
                found = await self._as_caller(lambda user: queries.find_to_follow(user, wanted, after))
                if found not in self._subscriptions and len(self._subscriptions) >= limits.SUBSCRIPTIONS:
                    raise RateLimited(f"A socket follows up to {limits.SUBSCRIPTIONS:,} conversations.")
                self._subscribe(found, after)
            case requests.Unsubscribe(conversation_id=wanted):
                with suppress(ValueError):
                    self._unsubscribe(UUID(wanted))
            case requests.Auth():
                raise Invalid("This socket is already authenticated.")
        return {}

    def wording(self, error: ChatError) -> str:
        return error.message

    async def refuse(self, error: ChatError, echo: Mapping[str, object] | None = None) -> None:
        await self.send(
            jsontext.dump(
                {"type": "error", "code": error.code, "message": self.wording(error), **(echo or {})}
            )
        )
        if isinstance(error, Unauthorized):
            await self.hang_up(error)

    async def turn_away(self, error: ChatError) -> None:
        await self.refuse(error)
        await self.hang_up(error)

    async def hang_up(self, error: ChatError) -> None:
        if not self._closed:
            self._closed = True
            for conversation_id in list(self._subscriptions):
                self._unsubscribe(conversation_id)
            await self.close(_CLOSE_CODES.get(error.code, 4500))

    def spawn(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `job` until the socket closes."""
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _as_caller(self, action: Callable[[User], T]) -> T:
        return await borrow(lambda: action(self.authenticate()))

    def _follow_up(self, receipt: Receipt) -> dict[str, object]:
        if receipt.conversation_id not in self._subscriptions:
            if len(self._subscriptions) >= limits.SUBSCRIPTIONS:
                # A client that only ever sends must not be refused for subscriptions that it never asked for.
                self._unsubscribe(next(iter(self._subscriptions)))
            self._subscribe(receipt.conversation_id, receipt.after)
        return receipt.public()

    def _subscribe(self, conversation_id: UUID, after: int | None) -> None:
        self._unsubscribe(conversation_id)
        self._subscriptions[conversation_id] = self.spawn(self._relay(conversation_id, after))

    def _unsubscribe(self, conversation_id: UUID) -> None:
        if task := self._subscriptions.pop(conversation_id, None):
            task.cancel()

    async def _relay(self, conversation_id: UUID, after: int | None) -> None:
        try:
            async with aclosing(self.feed(conversation_id, after)) as feed:
                async for frames in feed:
                    async with self._turn:
                        for frame in frames:
                            await self.base_send({"type": "websocket.send", "text": frame})
        except Exception as failure:
            # Silence would pass for a slow model. A client that is cut off comes back with its cursor.
            del self._subscriptions[conversation_id]
            await self.turn_away(explain(failure))
        else:
            del self._subscriptions[conversation_id]

    async def _recheck(self) -> None:
        """A socket that only listens must not outlive its credentials."""
        while not self._closed:
            await asyncio.sleep(RECHECK_SECONDS)
            try:
                await borrow(self.authenticate)
            except (Unauthorized, Forbidden) as error:
                await self.turn_away(error)
            except DatabaseFailure as error:
                logger.warning("A socket's credentials cannot be checked: %s", error)
