"""`chatapp ask`, from its arguments to its exit status."""

import logging
import os
import sys
from contextlib import suppress

from chatapp.client import Client
from chatapp.client.address import HOW_TO_GET_A_TOKEN
from chatapp.client.errors import BadResponse, ChatError, Invalid, Unauthorized, Unreachable
from chatapp.client.terminal import keyboard
from chatapp.client.terminal.chat import Chat, Status
from chatapp.client.terminal.options import Options, parse
from chatapp.client.terminal.screen import Screen

_FAILURES_BEFORE_A_WORD = 3


def main(arguments: list[str]) -> int:
    options, screen = parse(arguments), Screen()
    try:
        status, message = _attempt(options, screen)
        if message:
            screen.note(f"chatapp ask: {message}", "red")
        screen.end_lines()
    except OSError as error:
        status = Status.PIPE_CLOSED if isinstance(error, BrokenPipeError) else Status.FAILED
        if status is Status.FAILED:
            with suppress(OSError):
                screen.note(f"chatapp ask: The output cannot be written: {error.strerror}.", "red")
        # Python flushes both streams as it ends, and would complain.
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    return status


def _attempt(options: Options, screen: Screen) -> tuple[Status, str]:
    try:
        return _run(options, screen)
    except Unauthorized as error:
        advice = "" if HOW_TO_GET_A_TOKEN in error.message else f" {HOW_TO_GET_A_TOKEN}."
        return Status.NO_TOKEN, error.message + advice
    except (Unreachable, BadResponse) as error:
        return Status.NO_SERVER, f"{error.message} Start it with `chatapp serve`, or name it with --url."
    except ChatError as error:
        return Status.FAILED, error.message
    except OSError as error:
        if not error.filename:
            raise
        return Status.FAILED, f"{error.filename}: {error.strerror}."


def _run(options: Options, screen: Screen) -> tuple[Status, str]:
    try:
        client = Client(options.url, options.token)
    except Invalid as error:
        return Status.USAGE, error.message
    with client:
        question = "\n\n".join(part for part in (" ".join(options.prompt), keyboard.piped()) if part.strip())
        is_chat = not question and keyboard.is_terminal()
        if not (question or is_chat or options.attach):
            return Status.USAGE, "There is nothing to ask. Give a prompt, or pipe one in."
        if not options.quiet:
            _Outages(screen).listen()
        chat = Chat(client, screen, options)
        if is_chat:
            chat.converse()
        status = Status.ANSWERED if is_chat else chat.ask(question)
        if chat.conversation_id and sys.stderr.isatty() and not options.quiet:
            screen.note(f"To go on: chatapp ask -c {chat.conversation_id}")
        return status, ""


class _Outages(logging.Handler):
    """Says why nothing comes, once a line has been lost for longer than a moment."""

    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self._screen = screen

    def listen(self) -> None:
        logger = logging.getLogger("chatapp.client")
        logger.setLevel(logging.INFO)
        logger.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "failures", 0) == _FAILURES_BEFORE_A_WORD:
            with suppress(OSError):
                self._screen.note("The server does not answer. Trying again…")
