"""The client. The synchronous one runs this in a thread."""

import asyncio
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import aclosing
from pathlib import Path
from typing import Any, Self, Unpack
from uuid import uuid4

from chatapp.client import calls, reading, starting
from chatapp.client.address import Address, segment, user_header
from chatapp.client.errors import Invalid, TooLarge
from chatapp.client.events import Event
from chatapp.client.options import Attachable, Changes, RetryOptions, RunOptions, SendOptions, Settings
from chatapp.client.records import Agent, Attachment, Conversation, ConversationSummary, Turn
from chatapp.client.runs import AsyncRun
from chatapp.client.subscription import Subscription
from chatapp.client.tools import Toolbox
from chatapp.core import limits


class AsyncClient:
    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        user_id: str | int | None = None,
        tenant_id: str | int | None = None,
        session_id: str | None = None,
        agent: str | None = None,
        model: str | None = None,
        is_eval: bool = False,
        headers: Mapping[str, str] | None = None,
        timeout: float = 60.0,
        patience: float = 60.0,
    ) -> None:
        """`url` and `token` default to CHATAPP_URL and CHATAPP_TOKEN. The next six are the context headers.

        `timeout` is the seconds that a reply may take, and `patience` those for which a lost server is tried.
        """
        context = {
            "X-User-Id": None if user_id is None else user_header(str(user_id)),
            "X-Tenant-Id": None if tenant_id is None else str(tenant_id),
            "X-Session-Id": session_id,
            "X-Agent-Schema": agent,
            "X-Model-Name": model,
            "X-Is-Eval": "true" if is_eval else None,
        }
        address = Address.of(url, token, {**context, **(headers or {})})
        from chatapp.client.transport import Transport  # aiohttp takes longer to import than all the rest.

        self.url = address.url
        self._transport = Transport(address, timeout=timeout, patience=patience)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Runs go on. A loop over one raises `Closed`."""
        await self._transport.close()

    async def send(
        self, content: str = "", *, attachments: Iterable[Attachable] = (), **options: Unpack[SendOptions]
    ) -> AsyncRun:
        """Store a message, in a new conversation unless one is named. Returns the run that answers it."""
        if len(content) > limits.MESSAGE_CHARS:
            raise TooLarge(f"A message holds up to {limits.MESSAGE_CHARS:,} characters.")
        attached = [await self._attachment(each) for each in attachments]
        return await self._start({"type": "send", "content": content, "attachments": attached}, options)

    async def retry(self, run_id: str, **options: Unpack[RetryOptions]) -> AsyncRun:
        """Go on from a conversation's latest run, which failed or was stopped."""
        return await self._start({"type": "retry", "run_id": run_id}, options)

    async def edit(self, message_id: str, content: str, **options: Unpack[RunOptions]) -> AsyncRun:
        """Ask a question anew in other words, on a new branch."""
        return await self._start({"type": "edit", "message_id": message_id, "content": content}, options)

    async def regenerate(self, message_id: str, **options: Unpack[RunOptions]) -> AsyncRun:
        """Answer that message's turn anew, on a new branch."""
        return await self._start({"type": "regenerate", "message_id": message_id}, options)

    async def continue_answer(self, message_id: str, **options: Unpack[RunOptions]) -> AsyncRun:
        """Go on with an answer that reached its length limit."""
        return await self._start({"type": "continue", "message_id": message_id}, options)

    async def cancel(self, run_id: str) -> str:
        """Stop a run, or withdraw a message that waits. Returns the run's status."""
        return str((await self._post(f"runs/{segment(run_id)}/cancel"))["status"])

    async def steer(self, run_id: str) -> str:
        """Hand a message that waits to the run under way. Returns the status of the message's own run."""
        return str((await self._post(f"runs/{segment(run_id)}/steer"))["status"])

    async def approve(
        self, tool_execution_id: str, approved: bool = True, *, reason: str = "", always: bool = False
    ) -> bool:
        """Returns the decision that stands, which is the first."""
        verdict = {"approved": approved, "reason": reason, "always": always}
        return bool((await self._post(f"approvals/{segment(tool_execution_id)}", verdict))["approved"])

    async def tool_result(
        self, tool_execution_id: str, output: Any = None, *, error: str | None = None
    ) -> bool:
        """Answer a call of a tool that was given as a definition. False if a result stands already."""
        result = {"output": output} if error is None else {"error": error}
        return await calls.answer(self._transport, tool_execution_id, result)

    async def turn(self, run_id: str) -> Turn:
        """Where a run stands now."""
        return await calls.turn_of(self._transport, run_id)

    async def follow(self, conversation_id: str, after: int | None = None) -> AsyncGenerator[Event, None]:
        """Every event after that `seq`, once; without one, a `Snapshot` first. Ends with the conversation."""
        async with aclosing(Subscription(self._transport, conversation_id, after).events()) as log:
            async for event in log:
                yield event

    async def conversations(
        self, search: str = "", *, archived: bool = False
    ) -> AsyncGenerator[ConversationSummary, None]:
        """The most recently active first."""
        async with aclosing(self.items("conversations", q=search, archived=archived)) as items:
            async for item in items:
                yield reading.read(ConversationSummary, item)

    async def conversation(
        self, conversation_id: str, *, before: str | None = None, turns: int | None = None
    ) -> Conversation:
        """Its last turns, or with a page's `before` those before that page."""
        path, query = f"conversations/{segment(conversation_id)}", {"before": before, "turns": turns}
        return reading.read(Conversation, await self.request("GET", path, query=query))

    async def create_conversation(self, **settings: Unpack[Settings]) -> Conversation:
        return reading.read(Conversation, await self.request("POST", "conversations", settings))

    async def update_conversation(self, conversation_id: str, **changes: Unpack[Changes]) -> Conversation:
        path = f"conversations/{segment(conversation_id)}"
        return reading.read(
            Conversation, await self._transport.request("PATCH", path, changes, repeatable=True)
        )

    async def delete_conversation(self, conversation_id: str) -> None:
        """At once and for good."""
        await self.request("DELETE", f"conversations/{segment(conversation_id)}")

    async def agents(self) -> list[Agent]:
        return [reading.read(Agent, item) async for item in self.items("agents")]

    async def upload(self, file: Path | str | bytes, *, name: str = "", type: str = "file") -> Attachment:
        """A file by its path, or bytes with a `name`, to be sent as an attachment."""
        if not isinstance(file, bytes):
            name, file = name or Path(file).name, await asyncio.to_thread(_contents, Path(file))
        if not name:
            raise Invalid("name: bytes need one, such as report.pdf.")
        reply = await self.request("POST", "attachments", {"type": type}, files={"file": (name, file)})
        return reading.read(Attachment, reply)

    async def download(self, attachment_id: str) -> bytes:
        return bytes(await self.request("GET", f"attachments/{segment(attachment_id)}/file"))

    async def request(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        *,
        query: Mapping[str, Any] | None = None,
        files: Mapping[str, tuple[str, bytes]] | None = None,
    ) -> Any:
        """Any route under `/api/v1/`. Returns its JSON, the bytes of a file, or None for no content."""
        return await self._transport.request(method.upper(), path, body, query=query, files=files)

    async def items(self, path: str, /, **query: Any) -> AsyncGenerator[Any, None]:
        """The items of any paged route. A page is fetched when the loop comes to it."""
        while True:
            page = await self.request("GET", path, query=query)
            for item in page["items"]:
                yield item
            if not page.get("next"):
                return
            query["cursor"] = page["next"]

    async def _post(self, path: str, body: Mapping[str, Any] | None = None) -> Any:
        return await self._transport.request("POST", path, body, repeatable=True)

    async def _start(self, request: dict[str, Any], options: Mapping[str, Any]) -> AsyncRun:
        toolbox = Toolbox(options.get("tools", ()))
        request = {**options, "tools": toolbox.definitions, **request}
        if request["type"] != "retry":
            request["client_id"] = request.get("client_id") or uuid4().hex
        return AsyncRun(self, self._transport, await starting.start(self._transport, request), toolbox)

    async def _attachment(self, given: Attachable) -> str | Mapping[str, str]:
        if isinstance(given, Path):
            given = await self.upload(given)
        return given.id if isinstance(given, Attachment) else given


def _contents(path: Path) -> bytes:
    with path.open("rb") as file:
        if len(data := file.read(limits.FILE_BYTES + 1)) > limits.FILE_BYTES:
            raise TooLarge(
                f"{path.name}: a file holds up to {limits.FILE_BYTES // 2**20} MB. "
                "If the server takes more, set CHATAPP_FILE_MB here too."
            )
    return data
