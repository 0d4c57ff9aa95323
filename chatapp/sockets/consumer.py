"""A websocket that takes requests one at a time and follows conversations meanwhile."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Mapping
from contextlib import aclosing, suppress
from functools import partial
from typing import Any, TypeVar, cast
from uuid import UUID

from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncWebsocketConsumer

from chatapp.accounts.grants import Scope
from chatapp.conversations import queries, switching
from chatapp.core import jsontext, limits
from chatapp.core.errors import ChatError, Invalid, RateLimited, Unauthorized
from chatapp.events.records import RunStatus
from chatapp.models import User
from chatapp.models.transactions import borrow
from chatapp.runs import actions
from chatapp.runs.failures import explain
from chatapp.runs.queueing import Receipt
from chatapp.sockets import parsing, replies, requests
from chatapp.sockets.outbox import Batch, Outbox

T = TypeVar("T")

_CLOSE_CODES = {"unauthorized": 4401, "forbidden": 4403, "invalid": 4422}


class Socket(AsyncWebsocketConsumer):  # type: ignore[misc]
    """A door gives it `authenticate` and `feed`."""

    is_eval = False
    user: User
    """As of their last request."""

    def __init__(self) -> None:
        super().__init__()
        self._tasks: set[asyncio.Task[None]] = set()
        self._subscriptions: dict[UUID, asyncio.Task[None]] = {}
        self._list: asyncio.Task[None] | None = None
        self._outbox = Outbox(self._write)
        self._closed = False

    def authenticate(self, *any_of: Scope) -> User:
        """Who is calling, if they may do this. It is asked anew for each request, and runs in a thread."""
        raise NotImplementedError

    def feed(self, conversation_id: UUID, after: int | None) -> AsyncGenerator[Batch, None]:
        """The frames that show a conversation from a cursor on."""
        raise NotImplementedError

    async def __call__(self, *connection: Any) -> None:
        try:
            await super().__call__(*connection)
        finally:
            self._stop()

    async def dispatch(self, message: Mapping[str, Any]) -> None:
        """Channels' own hops to its one database thread for every message."""
        await getattr(self, get_handler_name(message))(message)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        async with self._outbox.turn:
            if self._closed:
                return
            echo: dict[str, object] = {}
            try:
                frame = await self.read(text_data)
                echo = parsing.echo(frame)
                reply = await self.serve(frame)
            except Exception as failure:
                await self.refuse(explain(failure), echo)
            else:
                await self._write(jsontext.dump(vars(reply) | echo))

    async def read(self, text: str | None) -> dict[str, Any]:
        return await parsing.read(text)

    async def serve(self, frame: dict[str, Any]) -> replies.Ok:
        return await self.perform(parsing.parse(frame))

    async def perform(self, request: requests.Request) -> replies.Ok:
        def caller() -> User:
            self.user = self.authenticate(*request.any_scope)
            return self.user

        def as_caller(action: Callable[[User], T]) -> Coroutine[Any, Any, T]:
            return borrow(lambda: action(caller()))

        match request:
            case requests.Send():
                question = request.question(request.conversation_id, is_eval=self.is_eval)
                return self._follow_up(await actions.submit(caller, question))
            case requests.Retry() | requests.Edit() | requests.Regenerate() | requests.Continue():
                return self._follow_up(await as_caller(request.apply))
            case requests.Switch(message_id=message_id):
                switched = await as_caller(lambda user: switching.switch(user, message_id))
                return replies.SwitchReply(conversation_id=switched.id, head_id=switched.head_id)
            case requests.Cancel(run_id=run_id) | requests.Steer(run_id=run_id):
                change = actions.cancel if isinstance(request, requests.Cancel) else actions.steer
                return replies.StatusReply(
                    status=cast(RunStatus, await as_caller(partial(change, run_id=run_id)))
                )
            case requests.Approve(tool_execution_id=call_id):
                return replies.ApprovalReply(
                    approved=await as_caller(partial(request.decide, call_id=call_id))
                )
            case requests.ToolResult(tool_execution_id=call_id):
                accepted = await as_caller(partial(request.deliver, call_id=call_id))
                return replies.ToolResultReply(accepted=accepted)
            case requests.Subscribe(conversation_id=wanted, after=after):
                found = await as_caller(lambda user: queries.find_to_follow(user, wanted, after))
                if found not in self._subscriptions and len(self._subscriptions) >= limits.SUBSCRIPTIONS:
                    raise RateLimited(f"A socket follows up to {limits.SUBSCRIPTIONS:,} conversations.")
                self._subscribe(found, after)
            case requests.Unsubscribe(conversation_id=wanted):
                with suppress(ValueError):
                    self._unsubscribe(UUID(wanted))
            case requests.SubscribeList():
                self.follow_list(self.list_feed(await as_caller(lambda user: user)))
            case requests.UnsubscribeList():
                self.follow_list(None)
            case requests.Auth():
                raise Invalid("This socket is already authenticated.")
        return replies.Ok()

    def list_feed(self, user: User) -> AsyncGenerator[str, None]:
        """The frames that show a user's list of conversations, and keep it true."""
        raise NotImplementedError

    def follow_list(self, frames: AsyncGenerator[str, None] | None) -> None:
        if self._list:
            self._list.cancel()
        self._list = self.spawn(self._relay_list(frames)) if frames else None

    def wording(self, error: ChatError) -> str:
        return error.message

    def is_fatal(self, error: ChatError) -> bool:
        return isinstance(error, Unauthorized)

    async def refuse(self, error: ChatError, echo: Mapping[str, object]) -> None:
        if self.is_fatal(error):
            await self.turn_away(error, echo)
        else:
            await self._write(self._error_frame(error, echo))

    async def turn_away(self, error: ChatError, echo: Mapping[str, object] | None = None) -> None:
        """The subscriptions end first, since a slow client can delay the rest."""
        if not self._closed:
            self._stop()
            await self.send(self._error_frame(error, echo or {}))
            await self.close(_CLOSE_CODES.get(error.code, 4500))

    def spawn(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `job` until the socket closes."""
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        if self._closed:
            task.cancel()
        return task

    def _stop(self) -> None:
        self._closed = True
        for task in self._tasks - {asyncio.current_task()}:
            task.cancel()

    async def _write(self, frame: str) -> None:
        if not self._closed:
            await self.base_send({"type": "websocket.send", "text": frame})

    def _error_frame(self, error: ChatError, echo: Mapping[str, object]) -> str:
        return jsontext.dump({**replies.refusal(error, self.wording(error)), **echo})

    def _follow_up(self, receipt: Receipt) -> replies.RunReply:
        if receipt.conversation_id not in self._subscriptions:
            if len(self._subscriptions) >= limits.SUBSCRIPTIONS:
                # A client that only ever sends must not be refused for subscriptions that it never asked for.
                self._unsubscribe(next(iter(self._subscriptions)))
            self._subscribe(receipt.conversation_id, receipt.after)
        return replies.RunReply(
            conversation_id=receipt.conversation_id, message_id=receipt.message_id, run_id=receipt.run_id
        )

    def _subscribe(self, conversation_id: UUID, after: int | None) -> None:
        self._unsubscribe(conversation_id)
        self._subscriptions[conversation_id] = self.spawn(self._relay(conversation_id, after))

    def _unsubscribe(self, conversation_id: UUID) -> None:
        if task := self._subscriptions.pop(conversation_id, None):
            task.cancel()

    async def _relay(self, conversation_id: UUID, after: int | None) -> None:
        try:
            await self._outbox.relay(partial(self.feed, conversation_id), after)
        except Exception as failure:
            # Silence would pass for a slow model. A client that is cut off comes back with its cursor.
            await self.turn_away(explain(failure))
        else:
            del self._subscriptions[conversation_id]

    async def _relay_list(self, frames: AsyncGenerator[str, None]) -> None:
        try:
            async with aclosing(frames):
                async for frame in frames:
                    await self._outbox.send([frame])
        except Exception as failure:
            await self.turn_away(explain(failure))
