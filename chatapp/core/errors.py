"""The errors that reach users. Each door turns them into its own form, once."""

import math
from typing import Literal

ErrorCode = Literal[
    "unauthorized",
    "forbidden",
    "not_found",
    "invalid",
    "too_large",
    "rate_limited",
    "over_budget",
    "unavailable",
    "model_error",
    "context_too_long",
    "timeout",
    "crashed",
    "internal",
]


class ChatError(Exception):
    """A failure whose message names the cause and is fit to show."""

    code: ErrorCode = "internal"
    http_status = 500
    retry_after: float | None = None
    """Seconds after which the same request may succeed, where that is known."""

    @property
    def message(self) -> str:
        return str(self)

    @property
    def whole_retry_after(self) -> int | None:
        return None if self.retry_after is None else max(math.ceil(self.retry_after), 1)


class Unauthorized(ChatError):
    code = "unauthorized"
    http_status = 401


class Forbidden(ChatError):
    code = "forbidden"
    http_status = 403


class NotFound(ChatError):
    code = "not_found"
    http_status = 404


class Invalid(ChatError):
    code = "invalid"
    http_status = 422


class TooLarge(ChatError):
    code = "too_large"
    http_status = 413


class RateLimited(ChatError):
    code: ErrorCode = "rate_limited"
    http_status = 429

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class OverBudget(RateLimited):
    code = "over_budget"


class Unavailable(ChatError):
    code = "unavailable"
    http_status = 503
