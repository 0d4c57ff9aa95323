"""Questions and their answers, in one conversation."""

import json
from contextlib import suppress
from enum import IntEnum

from chatapp.client import Client, Run, events
from chatapp.client.errors import ChatError, NotFound, Unauthorized
from chatapp.client.records import OpenCall
from chatapp.client.terminal import keyboard
from chatapp.client.terminal.options import Options
from chatapp.client.terminal.screen import Screen, visible
from chatapp.client.terminal.view import View
from chatapp.core import limits

_HELP = "/new starts another conversation, and /exit or Ctrl+D leaves. Ctrl+C stops an answer."
_NO_ONE = "No one is at a terminal to approve it."


class Status(IntEnum):
    ANSWERED = 0
    FAILED = 1
    USAGE = 2
    NO_SERVER = 3
    NO_TOKEN = 4
    INTERRUPTED = 130
    PIPE_CLOSED = 141


class Chat:
    def __init__(self, client: Client, screen: Screen, options: Options) -> None:
        self._client = client
        self._screen = screen
        self._options = options
        self._unsent = options.attach
        self._always: set[str] = set()
        self.conversation_id = options.conversation
        if self.conversation_id == "last":
            own = (each for each in client.conversations() if not each.is_eval)
            if (latest := next(own, None)) is None:
                raise NotFound("You have no conversation yet.")
            self.conversation_id = latest.id

    def converse(self) -> None:
        self._client.agents()  # A wrong address or token is better told before the first question is typed.
        keyboard.allow_editing()
        self._screen.note(f"Chatting with {self._client.url}. {_HELP}")
        while True:
            try:
                match keyboard.question(self._screen):
                    case "/exit" | "/quit":
                        return
                    case "/new":
                        self.conversation_id, self._always = None, set()
                    case "/help":
                        self._screen.note(_HELP)
                    case question if question:
                        self.ask(question)
                        self._screen.note("")
            except KeyboardInterrupt:
                self._screen.note("")
            except EOFError:
                self._screen.note("")
                return
            except Unauthorized:
                raise
            except ChatError as error:
                self._screen.note(error.message, "red")

    def ask(self, question: str) -> Status:
        options = self._options
        run = self._client.send(
            question,
            attachments=self._unsent,
            conversation_id=self.conversation_id,
            agent=options.agent,
            model=options.model,
            instructions=options.instructions,
        )
        self.conversation_id, self._unsent = run.conversation_id, []
        view = View(self._screen, options, run.id)
        try:
            return self._watch(run, view)
        except KeyboardInterrupt:
            self._stop(run, view)
            return Status.INTERRUPTED
        except OSError:  # No one reads the answer any more.
            with suppress(ChatError):
                run.cancel()
            raise

    def _watch(self, run: Run, view: View) -> Status:
        for event in run:
            view.show(event)
            match event:
                case events.ApprovalRequested():
                    self._decide(event)
                case events.Snapshot(conversation=conversation):
                    waits = any(each.id == run.id and each.status != "queued" for each in conversation.runs)
                    for call in conversation.approvals if waits else ():
                        self._decide(call)
        self._screen.end_lines()
        assert isinstance(event, events.RunFinished)
        if event.status == "completed":
            return Status.ANSWERED
        self._screen.note(event.error.message if event.error else "The answer was stopped.", "red")
        return Status.FAILED

    def _stop(self, run: Run, view: View) -> None:
        """A second Ctrl+C leaves at once."""
        self._screen.note("Stopping…")
        run.cancel()
        for event in run:
            view.show(event)
        self._screen.end_lines()

    def _decide(self, call: events.ApprovalRequested | OpenCall) -> None:
        if self._options.yes or call.tool_name in self._always:
            self._client.approve(call.tool_execution_id)
            return
        # Whole, however long: what is approved must be what was seen.
        wish = visible(f"{call.tool_name} {json.dumps(call.tool_arguments, ensure_ascii=False)}")
        answer = keyboard.reply(self._screen, f"Allow {wish}?\n[y]es, [a]lways, [N]o, or why not: ")
        if answer is None:
            self._screen.note(f"Denied {wish}. {_NO_ONE} --yes approves every call.", "red")
            self._client.approve(call.tool_execution_id, False, reason=_NO_ONE)
        elif answer.lower() in ("y", "yes", "a", "always"):
            if always := answer.lower().startswith("a"):
                self._always.add(call.tool_name)
            self._client.approve(call.tool_execution_id, always=always)
        else:
            reason = "" if answer.lower() in ("n", "no") else answer[: limits.REASON_CHARS]
            self._client.approve(call.tool_execution_id, False, reason=reason)
