"""Keeps the messages of one open page in step: text as it streams, and the cards of calls."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any
from uuid import UUID

from django.utils.safestring import SafeString

from chatapp.events import messages, types
from chatapp.events.records import ApprovalRecord, MessageRecord, SourceRecord
from chatapp.rendering import swaps, turns
from chatapp.rendering.inline import Sources
from chatapp.rendering.markdown import render as markdown
from chatapp.rendering.stream import MarkdownStream
from chatapp.rendering.turns import Answer, Shown
from chatapp.web import stencils

CallEvent = (
    types.ApprovalRequested
    | types.ApprovalResolved
    | types.ClientToolRequested
    | types.ClientToolAnswered
    | types.ToolRunning
    | types.ToolCompleted
)


@dataclass
class _Writing:
    """An assistant's message that is still streaming."""

    element_id: str
    text: MarkdownStream
    has_thinking: bool
    sources: Sources


class LiveSteps:
    def __init__(self, render: Callable[..., str]) -> None:
        self._render = render
        self._writing: dict[UUID, _Writing] = {}
        self._open: dict[UUID, Shown] = {}

    def draw(self, message: MessageRecord, retrieved: Sequence[SourceRecord]) -> SafeString:
        if message.status != "streaming":
            return turns.whole(message)
        element_id = f"m-{message.id}"
        sources = turns.addresses(retrieved)
        stream = MarkdownStream(f"{element_id}-text", message.content, sources)
        self._writing[message.id] = _Writing(element_id, stream, bool(message.thinking), sources)
        return stream.html

    def adopt(self, answer: Answer) -> None:
        self._open |= {step.message.id: step for step in answer.steps if step.message.status == "streaming"}

    def add(self, answer: Answer, message: MessageRecord) -> str:
        html = self.draw(message, answer.sources) if message.role == "assistant" else None
        step = answer.add(Shown(message, html))
        if message.status == "streaming":
            self._open[message.id] = step
        if html is not None and message.status == "streaming" and message.phase and not message.thinking:
            drawn = stencils.text_step(message.id, message.phase, html)
        else:
            drawn = self._render("step", step=step)
        return swaps.append(f"run-{answer.run.id}-steps", drawn)

    def chars_to_draw(self, event: types.Event) -> int:
        match event:
            case types.Chunk(type="message_chunk"):
                writing = self._writing.get(event.message_id)
                return writing.text.chars_to_draw(event.content) if writing else len(event.content)
            case types.MessageComplete(message=message) if writing := self._writing.get(message.id):
                # Link definitions and citations may have any part of it drawn again.
                may_redraw = "]:" in message.content or writing.sources or message.citations
                return len(message.content) if may_redraw else writing.text.chars_to_draw("\n")
        return 0

    def chunk(self, answer: Answer, chunk: types.Chunk) -> str:
        is_text = chunk.type == "message_chunk"
        if chunk.opens:
            field: dict[str, Any] = {"content" if is_text else "thinking": chunk.content}
            return self.add(answer, replace(messages.opened(chunk, chunk.opens), **field))
        writing = self._writing[chunk.message_id]
        if is_text:
            return writing.text.feed(chunk.content)
        if writing.has_thinking:
            return swaps.append(f"{writing.element_id}-thoughts", escape(chunk.content))
        writing.has_thinking = True
        thinking = self._render("thinking", message={"id": chunk.message_id, "thinking": chunk.content})
        return swaps.fill(f"{writing.element_id}-thinking", thinking)

    def complete(self, message: MessageRecord) -> Iterator[str]:
        writing = self._writing.pop(message.id)
        self._open.pop(message.id).message = message
        yield writing.text.finish()
        # A member may have found a source meanwhile, and what counts as cited is settled only now.
        if writing.sources != turns.addresses(message.citations):
            final = turns.whole(message)
            if final != markdown(message.content, writing.sources):
                yield swaps.fill(f"{writing.element_id}-text", final)
        state = {"data-status": message.status, "data-phase": message.phase or ""}
        yield swaps.set_attributes(writing.element_id, state)
        if message.output is not None:
            yield swaps.append(writing.element_id, self._render("output", message=message))
        if message.status == "interrupted" or message.truncated:
            yield swaps.fill(f"{writing.element_id}-note", self._render("note", message=message))

    def change_call(self, event: CallEvent) -> Iterator[str]:
        """The card is changed in place, so that one that the reader has opened stays open."""
        step = self._open[event.tool_execution_id]
        card = f"m-{step.message.id}"
        match event:
            case types.ApprovalRequested():
                step.message = replace(step.message, tool_status="waiting")
                step.approval = ApprovalRecord(
                    tool_execution_id=event.tool_execution_id,
                    run_id=event.run_id,
                    tool_name=event.tool_name,
                    tool_arguments=event.tool_arguments,
                    expires_at=event.expires_at,
                )
                yield swaps.after(card, self._render("approval", approval=step.approval))
            case types.ApprovalResolved():
                step.approval = None
                yield swaps.remove(f"approval-{step.message.id}")
            case types.ClientToolRequested():
                step.message, step.with_client = replace(step.message, tool_status="waiting"), True
            case types.ClientToolAnswered():
                step.with_client = False
            case types.ToolRunning():
                step.message = replace(step.message, tool_status="running")
            case types.ToolCompleted():
                call = self._open.pop(event.message_id).message = replace(
                    step.message, **messages.outcome(event)
                )
                yield swaps.fill(f"{card}-result", self._render("tool_result", message=call))
                if call.images:
                    yield swaps.after(card, self._render("images", message=call))
        state = {"data-status": step.message.status, "data-tool-status": step.message.tool_status or ""}
        yield swaps.set_attributes(card, state)
        yield swaps.fill(f"{card}-state", self._render("tool_state", message=step.message, step=step))
