"""Keeps one open page in step with a conversation, through the same partials that drew it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any, assert_never
from uuid import UUID

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from chatapp.conversations.snapshots import Snapshot
from chatapp.events import messages, types
from chatapp.events.records import MessageRecord, RunRecord
from chatapp.rendering import swaps, turns
from chatapp.rendering.stream import MarkdownStream
from chatapp.rendering.turns import Answer, Shown, Turn


@dataclass
class _Writing:
    """An assistant's message that is still streaming."""

    element_id: str
    text: MarkdownStream
    has_thinking: bool


class LivePage:
    def __init__(self, snapshot: Snapshot, *, is_staff: bool) -> None:
        self._snapshot = snapshot
        self._is_staff = is_staff
        self._answers = {run.id: Answer(run) for run in snapshot.runs if run.finished_seq is None}
        self._waiting = {message.id for message in turns.waiting(snapshot)}
        self._writing: dict[UUID, _Writing] = {}
        self._calls: dict[UUID, MessageRecord] = {}

    def catch_up(self, cursor: int) -> str:
        """Redraw the turns that have changed since the page's cursor, and leave the reader's place alone."""
        snapshot = self._snapshot
        if cursor == snapshot.seq and not self._answers:
            return ""
        skip = self._settled_turns(cursor)
        changed = turns.arrange(snapshot, skip=skip, draw=self._draw)
        for answer in (answer for turn in changed for answer in turn.answers):
            if answer.run.id in self._answers:
                self._answers[answer.run.id] = answer
                self._calls |= {
                    s.message.id: s.message for s in answer.steps if s.message.tool_status == "running"
                }
        if skip:
            parts = [swaps.remove(f"turn-{turn.question.id}") for turn in changed]
            parts.append(swaps.append("thread", self._render("turns", turns=changed)))
        else:
            parts = [swaps.fill("thread", self._render("turns", turns=changed, before=snapshot.before))]
        parts.append(swaps.fill("queue", self._render("queue", waiting=turns.waiting(snapshot))))
        return "".join([*parts, self._controls(), *self._heading(snapshot), _cursor(snapshot.seq)])

    def apply(self, entries: Sequence[types.Entry]) -> str:
        parts: list[str] = []
        for entry in entries:
            if isinstance(event := entry.event, types.Chunk):
                parts.append(self._chunk(event))
            else:
                # Chunks need no cursor: a turn that is unfinished is always redrawn.
                parts += [*self._partials(event), _cursor(entry.seq)]
        return "".join(parts)

    def _settled_turns(self, cursor: int) -> int:
        runs = self._snapshot.runs
        changed = {run.question_id for run in runs if run.finished_seq is None or run.finished_seq > cursor}
        questions = turns.questions(self._snapshot)
        settled = next((n for n, question in enumerate(questions) if question.id in changed), len(questions))
        # The last settled turn may since have got its mark of a cleared history.
        return max(settled - 1, 0) if self._snapshot.cleared_after else settled

    def _draw(self, message: MessageRecord) -> SafeString:
        if message.status != "streaming":
            return turns.whole(message)
        element_id = f"m-{message.id}"
        stream = MarkdownStream(f"{element_id}-text", message.content)
        self._writing[message.id] = _Writing(element_id, stream, bool(message.thinking))
        return stream.html

    def _chunk(self, chunk: types.Chunk) -> str:
        if chunk.opens:
            field: dict[str, Any] = {
                "content" if chunk.type == "message_chunk" else "thinking": chunk.content
            }
            message = replace(messages.opened(chunk, chunk.opens), **field)
            return self._add_step(Shown(message, self._draw(message)), chunk.run_id)
        writing = self._writing[chunk.message_id]
        if chunk.type == "message_chunk":
            return writing.text.feed(chunk.content)
        if writing.has_thinking:
            return swaps.append(f"{writing.element_id}-thoughts", escape(chunk.content))
        writing.has_thinking = True
        thinking = self._render("thinking", message={"id": chunk.message_id, "thinking": chunk.content})
        return swaps.fill(f"{writing.element_id}-thinking", thinking)

    def _partials(self, event: types.Event) -> Iterator[str]:
        match event:
            case types.Chunk():
                yield self._chunk(event)
            case types.MessageQueued(message=message):
                self._answers[event.run_id] = Answer(RunRecord(id=event.run_id, question_id=message.id))
                self._waiting.add(message.id)
                yield swaps.append("queue", self._render("queue", waiting=[message]))
            case types.MessageComplete(message=MessageRecord(role="user")):
                yield from self._question(event)
            case types.MessageComplete(message=message):
                writing = self._writing.pop(message.id)
                yield writing.text.finish()
                # The run's closing status depends on what its last step says in the end.
                steps = self._answers[event.run_id].steps
                steps[:] = [Shown(message) if step.message.id == message.id else step for step in steps]
                state = {"data-status": message.status, "data-phase": message.phase or ""}
                yield swaps.set_attributes(writing.element_id, state)
                if message.status == "interrupted" or message.truncated:
                    yield swaps.fill(f"{writing.element_id}-note", self._render("note", message=message))
            case types.ToolStarted():
                call = self._calls[event.message_id] = messages.opened(event, event.opens)
                yield self._add_step(Shown(call), event.run_id)
            case types.ToolCompleted():
                yield from self._tool_completed(event)
            case types.RunQueued():
                answer = self._answers[event.run_id] = Answer(
                    RunRecord(id=event.run_id, question_id=event.question_id)
                )
                yield swaps.append(f"turn-{event.question_id}", self._render("answer", answer=answer))
                yield self._controls()
            case types.RunStarted():
                yield swaps.set_attributes(f"run-{event.run_id}", {"data-run-status": "running"})
            case types.RunNotice():
                yield self._status(self._answers[event.run_id], notice=event.message)
            case types.RunFinished():
                yield swaps.set_attributes(f"run-{event.run_id}", {"data-run-status": event.status})
                yield self._status(self._answers.pop(event.run_id), status=event.status, error=event.error)
                yield self._controls()
            case types.ConversationUpdated():
                yield from self._heading(event)
            case types.HistoryCleared():
                yield swaps.append("thread", self._render("cleared"), depth=1)
            case _:
                assert_never(event)

    def _question(self, event: types.MessageComplete) -> Iterator[str]:
        question = event.message
        if question.id in self._waiting:
            self._waiting.remove(question.id)
            yield swaps.remove(f"waiting-{question.id}")
        if question.status == "complete":
            answer = self._answers[event.run_id] = Answer(RunRecord(id=event.run_id, question_id=question.id))
            yield swaps.append("thread", self._render("turns", turns=[Turn(question, [answer])]))
            yield self._controls()

    def _add_step(self, step: Shown, run_id: UUID) -> str:
        self._answers[run_id].steps.append(step)
        return swaps.append(
            f"run-{run_id}-steps", self._render("message", message=step.message, html=step.html)
        )

    def _tool_completed(self, event: types.ToolCompleted) -> Iterator[str]:
        """The card is changed in place, so that one that the reader has opened stays open."""
        call = replace(self._calls.pop(event.message_id), **messages.outcome(event))
        yield swaps.set_attributes(
            f"m-{call.id}", {"data-status": call.status, "data-tool-status": event.status}
        )
        yield swaps.fill(f"m-{call.id}-state", self._render("tool_state", message=call))
        yield swaps.fill(f"m-{call.id}-result", self._render("tool_result", message=call))

    def _status(self, answer: Answer, **changes: Any) -> str:
        changed = replace(answer, run=replace(answer.run, **changes))
        return swaps.fill(f"run-{answer.run.id}-status", self._render("status", answer=changed))

    def _controls(self) -> str:
        return swaps.fill("controls", self._render("controls", active_run=next(iter(self._answers), None)))

    def _heading(self, about: Snapshot | types.ConversationUpdated) -> Iterator[str]:
        conversation = {"id": self._snapshot.id, "title": about.title}
        yield swaps.fill("heading", self._render("heading", conversation=conversation))
        yield swaps.set_attributes("chat", {"data-agent": about.agent})
        yield swaps.remove(f"listed-{self._snapshot.id}")
        if not about.archived:
            listed = self._render("listed", item=conversation, current=self._snapshot.id)
            yield swaps.replace("list-top", '<li id="list-top" hidden></li>' + listed)

    def _render(self, partial: str, **context: object) -> str:
        shared = {"conversation_id": self._snapshot.id, "is_staff": self._is_staff}
        return render_to_string(f"chat/{partial}.html", shared | context).strip()


def _cursor(seq: int) -> str:
    return swaps.set_attributes("chat", {"data-seq": str(seq)})
