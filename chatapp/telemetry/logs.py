"""The log, which more people read than may sign in. So it holds ids, and nothing that a user wrote."""

import json
import logging
import logging.config
import re
import sys
import threading
from datetime import UTC, datetime
from typing import Any

from chatapp.core import outages
from chatapp.telemetry import failures, ids

HIDDEN = "[hidden]"
_LINK = re.compile(r"(/accounts/invitation/|/accounts/password/reset/|/welcome/|/s/|/shared/)[\w.-]{30,}")
_QUERY_OR_PASSWORD = re.compile(r"(?<=[\w/]\?)[\w%-]+=\S*|(?<=://)[^/\s@]+(?=@)")


class Formatter(logging.Formatter):
    """With `error_text`, exceptions and libraries may say all they want, at the risk of quoting a message."""

    def __init__(self, *, as_json: bool = False, error_text: bool = False) -> None:
        super().__init__()
        self._as_json = as_json
        self._error_text = error_text

    def format(self, record: logging.LogRecord) -> str:
        given = {**ids.current(), **getattr(record, "fields", {})}
        fields = {name: value for name, value in given.items() if value is not None}
        message, trace = map(masked, self._message_and_trace(record))
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            line = {
                "time": time,
                "level": record.levelname.lower(),
                "logger": record.name,
                "message": message,
            }
            more = {"exception": trace} if trace else {}
            return json.dumps({**line, "pid": record.process, **fields, **more}, default=str)
        pairs = "".join(f" {name}={json.dumps(value, default=str)}" for name, value in fields.items())
        return (
            f"{self.formatTime(record)} {record.levelname} {record.name}: {message}{pairs}\n{trace}".rstrip()
        )

    def _message(self, record: logging.LogRecord) -> str:
        if self._error_text:
            return record.getMessage()
        if record.name == "django.request":  # It would name the path.
            return f"A request failed with status {getattr(record, 'status_code', 500)}"
        ours = record.name.partition(".")[0] == "chatapp"
        if isinstance(record.args, dict):
            arguments: object = {name: _shown(value, ours) for name, value in record.args.items()}
        else:
            arguments = tuple(_shown(value, ours) for value in record.args or ())
        message = record.msg if isinstance(record.msg, str) else str(_shown(record.msg, ours))
        message = message % arguments if arguments else message
        # asyncio goes on with the `repr` of a task and of its exception.
        return message if ours else message.partition("\n")[0]

    def _message_and_trace(self, record: logging.LogRecord) -> tuple[str, str]:
        message = self._message(record)
        if not (record.exc_info and (error := record.exc_info[1])):
            return message, ""
        if outages.cause_of(error):  # Every background job meets it again and again, no matter where.
            return f"{message}: {error if self._error_text else failures.summary(error)}", ""
        return message, self.formatException(record.exc_info) if self._error_text else failures.trace(error)


def configure(config: dict[str, Any]) -> None:
    """Django calls this in every process. What Python would print by itself goes through the log too."""
    logging.config.dictConfig(config)
    logging.captureWarnings(True)
    if sys.excepthook is sys.__excepthook__:
        sys.excepthook = lambda kind, error, trace: _uncaught(error)
    if threading.excepthook is threading.__excepthook__:
        threading.excepthook = lambda about: _uncaught(about.exc_value)


def _uncaught(error: BaseException | None) -> None:
    if not isinstance(error, SystemExit):
        logging.getLogger("chatapp").critical("Uncaught exception", exc_info=error)


def _shown(value: object, ours: bool) -> object:
    if isinstance(value, BaseException):
        return failures.summary(value)
    return value if ours or isinstance(value, int | float | None) else HIDDEN


def masked(text: str) -> str:
    return _QUERY_OR_PASSWORD.sub(HIDDEN, _LINK.sub(rf"\1{HIDDEN}", text))
