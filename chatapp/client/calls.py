"""Answering a run's calls of the client's own tools, each once."""

from typing import TYPE_CHECKING, Any

from chatapp.client import reading
from chatapp.client.address import segment
from chatapp.client.errors import Invalid, TooLarge
from chatapp.client.records import Turn
from chatapp.client.tools import Toolbox

if TYPE_CHECKING:
    from chatapp.client.transport import Transport

_INTERRUPTED = {"error": "The call was interrupted, and its outcome is unknown."}


async def turn_of(transport: "Transport", run_id: str) -> Turn:
    return reading.read(Turn, await transport.request("GET", f"runs/{segment(run_id)}"))


async def answer(transport: "Transport", call_id: str, result: dict[str, Any]) -> bool:
    reply = await transport.request("POST", f"tool_results/{segment(call_id)}", result, repeatable=True)
    return bool(reply["accepted"])


class Calls:
    def __init__(self, transport: "Transport", run_id: str, toolbox: Toolbox) -> None:
        self._transport = transport
        self._run_id = run_id
        self._toolbox = toolbox
        self._due: list[str] = []
        self._begun: set[str] = set()
        self._undelivered: dict[str, dict[str, Any]] = {}

    def note(self, call_id: str, tool_name: str) -> None:
        if tool_name in self._toolbox and call_id not in self._begun:
            self._due.append(call_id)

    async def serve(self) -> None:
        """Whatever interrupts this, the next time goes on without running anything again."""
        await self._deliver()
        while self._due:
            call_id = self._due[0]
            # The event may be old: the call may since have been answered, or its run stopped.
            turn = await turn_of(self._transport, self._run_id)
            self._due = [each for each in self._due if each != call_id]
            for call in turn.client_calls:
                if call.tool_execution_id == call_id and call_id not in self._begun:
                    self._begun.add(call_id)
                    result = _INTERRUPTED
                    try:
                        result = await self._toolbox.run(call)
                    finally:
                        self._undelivered[call_id] = result
                    await self._deliver()

    async def _deliver(self) -> None:
        for call_id, result in list(self._undelivered.items()):
            try:
                await answer(self._transport, call_id, result)
            except (Invalid, TooLarge) as error:
                await answer(self._transport, call_id, {"error": f"The result was refused: {error}"})
            self._undelivered.pop(call_id, None)
