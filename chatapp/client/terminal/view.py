"""A run's events as text: the answer on standard output, and the work behind it on standard error."""

import json

from chatapp.client import events
from chatapp.client.records import Message
from chatapp.client.terminal.options import Options
from chatapp.client.terminal.screen import Screen, Style, visible
from chatapp.client.text import Piece, Pieces
from chatapp.core.text import shorten

_LINE_CHARS = 160


class View:
    def __init__(self, screen: Screen, options: Options, run_id: str) -> None:
        self._screen = screen
        self._options = options
        self._run_id = run_id
        self._pieces = Pieces()
        self._depths: dict[str | None, int] = {run_id: 0}
        self._thinking: str | None = None
        # Only its end shows whether a text is the answer or a note before a tool, and a pipe cannot tell.
        self._live = options.stream or not (screen.piped or options.quiet)

    def show(self, event: events.Event) -> None:
        if self._options.json:
            self._screen.answer(json.dumps(event.raw, separators=(",", ":")) + "\n")
            return
        for piece in self._pieces.of(event, self._run_id):
            self._text(piece)
        match event:
            case events.MessageQueued():
                self._note(event, "Waiting for the answer before this one…")
            case events.MessageComplete(message=Message(steered=True) as message):
                self._run_id = message.run_id or self._run_id
            case events.MessageComplete(message=message) if event.member_name and message.content:
                self._note(event, message.content)
            case events.RunStarted(parent_run_id=str(parent)):
                self._depths[event.run_id] = self._depths.get(parent, 0) + 1
            case events.ThinkingChunk():
                self._think(event)
            case events.ToolStarted(tool_name="council_turn", tool_arguments=turn):
                task = "answers" if turn.get("stage") == "answer" else "reviews the answers"
                self._note(event, f"→ {turn.get('agent')} {task}")
            case events.ToolStarted(tool_name=name, tool_arguments=arguments):
                listed = ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in arguments.items())
                self._note(event, f"→ {name}({listed})")
            case events.ToolCompleted(status="failed", tool_name=name):
                self._note(event, f"✗ {name}: {event.tool_error}", "red")
            case events.ToolCompleted(tool_name="council_turn", output={"vote": str(label)}):
                self._note(event, f"← a vote for {label}: {event.tool_output}")
            case events.ToolCompleted(tool_name=name) if name not in ("council_turn", "ask_agent"):
                self._note(event, f"← {name}: {event.tool_output}")
            case events.RunNotice(message=str(notice)):
                self._note(event, notice)
            case events.RunFallback():
                self._note(event, f"The model is unavailable, so {event.model} takes over.")

    def _text(self, piece: Piece) -> None:
        if self._live:
            self._screen.answer(piece.text, piece.message_id)
        if (message := piece.ended) is None:
            return
        if message.status == "interrupted":
            self._remark("The server restarted. The answer begins again.")
        elif not self._live and message.phase not in ("pre", "during"):
            self._screen.answer(message.content, message.id)
        elif not self._live and message.content:
            self._remark(message.content.strip())
        self._screen.end_lines()
        if message.truncated:
            self._remark("The answer reached its length limit.")
        for source in message.citations:
            page = f", page {source.page}" if source.page else ""
            self._remark(visible(f"[{source.number}] {source.path}{page}"))

    def _think(self, event: events.ThinkingChunk) -> None:
        if event.member_name:
            return  # Several think at once.
        if self._options.thinking:
            self._screen.aside(event.content, event.message_id)
        elif self._thinking != event.message_id:
            self._remark("Thinking…")
        self._thinking = event.message_id

    def _note(self, event: events.Event, text: str, style: Style = "dim") -> None:
        who = f"{'  ' * self._depths.get(event.run_id, 1)}{event.member_name}: " if event.member_name else ""
        self._remark(visible(who + shorten(text, _LINE_CHARS)), style)

    def _remark(self, line: str, style: Style = "dim") -> None:
        if not self._options.quiet:
            self._screen.note(line, style)
