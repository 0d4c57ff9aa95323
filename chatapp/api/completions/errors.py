"""Errors in OpenAI's shape."""

import re

from django.http import HttpResponse

from chatapp.api import responses
from chatapp.budgets import refusals
from chatapp.core.errors import ChatError, ErrorCode

_KINDS: dict[str, tuple[int, str]] = {
    "unauthorized": (401, "authentication_error"),
    "forbidden": (403, "permission_error"),
    "not_found": (404, "invalid_request_error"),
    "invalid": (400, "invalid_request_error"),
    "too_large": (413, "invalid_request_error"),
    "context_too_long": (400, "invalid_request_error"),
    "rate_limited": (429, "rate_limit_error"),
    "over_budget": (429, "insufficient_quota"),
    "cancelled": (409, "invalid_request_error"),
    "model_error": (502, "server_error"),
    "unavailable": (503, "server_error"),
    "timeout": (504, "server_error"),
}
_UNEXPECTED = 500, "server_error"
_FIELD = re.compile(r"([a-z_][\w.]*): ")


class RunFailed(ChatError):
    def __init__(self, message: str, code: ErrorCode) -> None:
        super().__init__(message)
        self.code = code
        self.retry_after = refusals.retry_after(message) if code == "over_budget" else None


class Stopped(ChatError):
    """Someone else stopped the run. Its text so far must not pass for a whole answer."""


def body(error: ChatError) -> dict[str, object]:
    code = _code(error)
    field = None if isinstance(error, RunFailed) else _FIELD.match(error.message)
    described = {
        "message": error.message,
        "type": _KINDS.get(code, _UNEXPECTED)[1],
        "param": field and field[1],
        # Clients look for this very code, to shorten their history.
        "code": "context_length_exceeded" if code == "context_too_long" else code,
    }
    if seconds := error.whole_retry_after:  # A stream that has begun can send no header.
        return {"error": {**described, "retry_after": seconds}}
    return {"error": described}


def response(error: ChatError) -> HttpResponse:
    usual = responses.failure(error)
    usual.content, usual.status_code = responses.success(body(error)).content, status(error)
    if error.code == "over_budget":  # OpenAI's clients would try any 429 again within seconds.
        usual["X-Should-Retry"] = "false"
    return usual


def status(error: ChatError) -> int:
    return _KINDS.get(_code(error), _UNEXPECTED)[0]


def _code(error: ChatError) -> str:
    return "cancelled" if isinstance(error, Stopped) else error.code
