"""Keeps one open page in step with a conversation, through the same partials that drew it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from typing import Any, assert_never
from uuid import UUID

from django.template.loader import render_to_string

from chatapp.budgets.standing import Standing
from chatapp.conversations.snapshots import Snapshot
from chatapp.engine.messages import Summary
from chatapp.events import messages, types
from chatapp.events.records import MessageRecord, RunRecord
from chatapp.models import User
from chatapp.rendering import limits, swaps, turns
from chatapp.rendering.turns import Answer, Turn
from chatapp.web import feedback, stencils
from chatapp.web.steps import LiveSteps


class LivePage:
    _is_owners = True
    """Otherwise it has no buttons."""

    def __init__(self, snapshot: Snapshot, *, is_staff: bool) -> None:
        self.has_spent = False
        """A run has ended since the warning about budgets was drawn."""
        self._snapshot = snapshot
        self._is_staff = is_staff
        self._answers = {run.id: Answer(run) for run in snapshot.runs if run.finished_seq is None}
        self._sources = turns.sources_by_question(snapshot)
        self._waiting = {message.run_id: message for message, _ in turns.waiting(snapshot)}
        self._steps = LiveSteps(self._render)
        self._buttons = snapshot.archived, bool(snapshot.always_approved)

    def catch_up(self, cursor: int) -> str:
        """Redraw the turns that have changed since the page's cursor, and leave the reader's place alone."""
        snapshot = self._snapshot
        if cursor == snapshot.seq and not self._answers:
            return ""
        skip = 0 if cursor < snapshot.branched_seq else self._settled_turns(cursor)
        changed = turns.arrange(snapshot, skip=skip, draw=self._steps.draw)
        for answer in (each for turn in changed for root in turn.answers for each in root.with_members()):
            if answer.run.id in self._answers:
                self._answers[answer.run.id] = answer
                self._sources[answer.run.question_id] = answer.sources
                self._steps.adopt(answer)
        if skip:
            parts = [swaps.remove(f"turn-{turn.id}") for turn in changed]
            parts.append(swaps.append("thread", self._render("turns", turns=changed)))
        else:
            parts = [swaps.fill("thread", self._render("turns", turns=changed, before=snapshot.before))]
        parts += self._summary(snapshot.summary or Summary())
        parts.append(swaps.fill("queue", self._render("queue", waiting=turns.waiting(snapshot))))
        ended = [run for run in snapshot.runs if not run.parent_run_id and (run.finished_seq or 0) > cursor]
        parts += [_read_out(run.id) for run in ended]
        self.has_spent |= bool(ended)
        return "".join([*parts, self._controls(), *self._heading(snapshot), _cursor(snapshot.seq)])

    def begin(self) -> str:
        """In place of `catch_up`, for a blank snapshot."""
        return "".join([swaps.fill("thread", ""), *self._heading(self._snapshot)])

    def warn(self, user: User, budgets: Sequence[Standing]) -> str:
        self.has_spent = False
        return swaps.replace("budget", self._render("budget", user=user, budgets=budgets))

    def is_outdated_by(self, entries: Sequence[types.Entry]) -> bool:
        """These change what is already drawn, so the page must catch up with a new snapshot."""
        return any(isinstance(entry.event, types.BranchChanged | types.RunQueued) for entry in entries)

    def is_quick(self, entries: Sequence[types.Entry]) -> bool:
        """Whether `apply` may run on the event loop. Odd Markdown can take a second."""
        return sum(self._steps.chars_to_draw(entry.event) for entry in entries) <= limits.QUICK_CHARS

    def apply(self, entries: Sequence[types.Entry]) -> str:
        parts: list[str] = []
        for entry in entries:
            if isinstance(event := entry.event, types.Chunk):
                parts.append(self._steps.chunk(self._answers[event.run_id], event))
            else:
                # Chunks need no cursor: a turn that is unfinished is always redrawn.
                parts += [*self._partials(event), _cursor(entry.seq)]
        return "".join(parts)

    def _settled_turns(self, cursor: int) -> int:
        runs = self._snapshot.runs
        changed = {run.question_id for run in runs if run.finished_seq is None or run.finished_seq > cursor}
        openers = turns.openers(self._snapshot)
        settled = next((n for n, opener in enumerate(openers) if opener.id in changed), len(openers))
        # The last settled turn may since have got its mark of a cleared history.
        return max(settled - 1, 0) if self._snapshot.cleared_after else settled

    def _partials(self, event: types.Event) -> Iterator[str]:
        match event:
            case types.Chunk():
                yield self._steps.chunk(self._answers[event.run_id], event)
            case types.MessageQueued(message=message):
                self._expect(event.run_id, message.id)
                self._waiting[event.run_id] = message
                yield swaps.append("queue", self._render("queue", waiting=[(message, False)]))
            case types.MessageComplete(message=MessageRecord(role="user")):
                yield from self._question(event)
            case types.MessageComplete(message=message):
                yield from self._steps.complete(message)
            case types.ToolStarted():
                yield self._steps.add(self._answers[event.run_id], messages.opened(event, event.opens))
            case (
                types.ApprovalRequested()
                | types.ApprovalResolved()
                | types.ClientToolRequested()
                | types.ClientToolAnswered()
                | types.ToolRunning()
                | types.ToolCompleted()
            ):
                yield from self._steps.change_call(event)
            case types.RunStarted(parent_message_id=UUID() as call_id):
                answer = self._expect(
                    event.run_id, call_id, parent_run_id=event.parent_run_id, status="running"
                )
                yield swaps.fill(f"m-{call_id}-member", self._render("answer", answer=answer))
            case types.RunStarted():
                yield from self._change_run(
                    event.run_id,
                    status="running",
                    agent=event.agent,
                    model=event.model,
                    started_at=event.started_at,
                )
            case types.RunState(type="run_steering"):
                message = self._waiting[event.run_id]
                yield swaps.replace(f"waiting-{message.id}", self._render("queue", waiting=[(message, True)]))
            case types.RunState():
                waits = event.type == "run_waiting"
                yield from self._change_run(event.run_id, status="waiting" if waits else "running")
            case types.RunNotice():
                yield from self._change_run(event.run_id, notice=event.message)
                if event.message and not self._answers[event.run_id].run.parent_run_id:
                    yield swaps.append("spoken", f"<p>{escape(event.message)}</p>")
            case types.RunFallback():
                yield from self._change_run(event.run_id, fallback_model=event.model)
            case types.SourcesRetrieved():
                sources = self._answers[event.run_id].sources
                sources[:] = sorted([*sources, *event.sources], key=lambda source: source.number)
            case types.AttachmentsUpdated():
                shown = self._render("attached", id=event.message_id, attachments=event.attachments)
                yield swaps.replace(f"m-{event.message_id}-attached", shown)
            case types.RunDeflected():
                pass  # The answer that follows says so.
            case types.RunFinished():
                yield from self._change_run(
                    event.run_id,
                    status=event.status,
                    error=event.error,
                    usage=event.usage,
                    finished_at=event.finished_at,
                )
                if not self._answers.pop(event.run_id).run.parent_run_id:
                    self.has_spent = True
                    yield self._controls() + _read_out(event.run_id)
            case types.ConversationUpdated():
                yield from self._heading(event)
            case types.HistoryCompacted():
                yield from self._summary(event.summary)
            case types.BranchChanged() | types.RunQueued():
                raise ValueError(f"{event.type} outdates the page.")
            case types.FeedbackChanged():
                yield feedback.pressed(event.message_id, event.feedback)
            case types.HistoryCleared():
                yield from self._summary(Summary())
                yield swaps.append("thread", self._render("cleared"), depth=1)
            case _:
                assert_never(event)

    def _expect(self, run_id: UUID, question_id: UUID, **fields: Any) -> Answer:
        run = RunRecord(id=run_id, question_id=question_id, **fields)
        sources = (
            self._answers[run.parent_run_id].sources if run.parent_run_id else self._sources[question_id]
        )
        answer = self._answers[run_id] = Answer(run, sources=sources)
        return answer

    def _question(self, event: types.MessageComplete) -> Iterator[str]:
        question = event.message
        if self._waiting.pop(event.run_id, None):
            yield swaps.remove(f"waiting-{question.id}")
        if question.steered and question.run_id:
            yield self._steps.add(self._answers[question.run_id], question)
        elif question.status == "complete":
            yield swaps.append("thread", self._new_turn(question, self._expect(event.run_id, question.id)))
            yield self._controls()

    def _new_turn(self, question: MessageRecord, answer: Answer) -> str:
        if self._is_owners and stencils.fits_turn(question) and not answer.sources:
            return stencils.turn(self._snapshot.id, question.id, answer.run.id, question.content)
        return self._render("turns", turns=[Turn(question.id, question, [answer])])

    def _change_run(self, run_id: UUID, **changes: Any) -> Iterator[str]:
        answer = self._answers[run_id]
        starts = (answer.run.status, changes.get("status")) == ("queued", "running")
        answer.run = replace(answer.run, **changes)
        if "status" in changes:
            yield swaps.set_attributes(f"run-{run_id}", {"data-run-status": answer.run.status})
        if not starts:  # Both look the same.
            yield swaps.fill(f"run-{run_id}-status", self._render("status", answer=answer))

    def _summary(self, summary: Summary) -> Iterator[str]:
        yield swaps.remove("summary") + swaps.remove("left-out")
        if after := summary.after_message_id:
            yield swaps.append_to_turn(f"m-{after}", self._render("summary", summary=summary.text))
        if after := summary.left_out_after_id:
            yield swaps.append_to_turn(f"m-{after}", self._render("left_out"))

    def _controls(self) -> str:
        active = next(iter(self._answers), None)
        return swaps.fill("controls", stencils.stop_button(active) if active and self._is_owners else "")

    def _heading(self, about: Snapshot | types.ConversationUpdated) -> Iterator[str]:
        buttons = about.archived, bool(about.always_approved)
        title = self._render("title", conversation={"title": about.title})
        if isinstance(about, Snapshot) or buttons != self._buttons:
            beside = stencils.heading_buttons(self._snapshot.id, *buttons) if self._is_owners else ""
            yield swaps.fill("heading", title + beside)
        else:  # A title that the model has written must not close the menu.
            yield swaps.replace("title", title)
        self._buttons = buttons
        chosen = {"data-agent": about.agent, "data-model": about.model or ""}
        yield swaps.set_attributes("chat", chosen | {"data-locked": str(about.locked).lower()})

    def _render(self, partial: str, **context: object) -> str:
        shared = {"conversation_id": self._snapshot.id, "is_staff": self._is_staff}
        return render_to_string(f"chat/{partial}.html", shared | context).strip()


def _read_out(run_id: UUID) -> str:
    """`speech.js` fills in how the run has ended, from what the page shows of it."""
    return swaps.append("spoken", f'<p data-of="run-{run_id}"></p>')


def _cursor(seq: int) -> str:
    return swaps.set_attributes("chat", {"data-seq": str(seq)})
