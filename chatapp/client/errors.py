"""What the client raises. Each error has the API's `code`, and a message that names the cause."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chatapp.client.records import Turn


class ChatError(Exception):
    """Raised as it is for `internal`, and for a code that this client does not know."""

    code = "internal"
    retry_after: int | None = None
    """Seconds after which the request may succeed, if the server said."""

    @property
    def message(self) -> str:
        return str(self.args[0])


class Unauthorized(ChatError):
    code = "unauthorized"


class Forbidden(ChatError):
    code = "forbidden"


class NotFound(ChatError):
    code = "not_found"


class Invalid(ChatError):
    code = "invalid"


class TooLarge(ChatError):
    code = "too_large"


class RateLimited(ChatError):
    code = "rate_limited"


class OverBudget(ChatError):
    code = "over_budget"


class Unavailable(ChatError):
    code = "unavailable"


class Unreachable(Unavailable):
    """The server gave no answer, so a request may or may not have been carried out."""

    code = "unreachable"


class BadResponse(ChatError):
    """What answered is no chatapp, or says what this client cannot read."""

    code = "bad_response"


class Closed(ChatError):
    code = "closed"

    def __init__(self, message: str = "The client is closed.") -> None:
        super().__init__(message)


class RunFailed(ChatError):
    """Its `code` is that of the run's error, and `turn` holds what was written until then."""

    def __init__(self, message: str, turn: "Turn") -> None:
        super().__init__(message, turn)
        self.turn = turn
        self.code = turn.error.code if turn.error else ChatError.code

    def __str__(self) -> str:
        return self.message


_BY_CODE = {
    kind.code: kind
    for kind in (Unauthorized, Forbidden, NotFound, Invalid, TooLarge, RateLimited, OverBudget, Unavailable)
}


def from_server(code: object, message: object, retry_after: object = None) -> ChatError:
    error = _BY_CODE.get(str(code), ChatError)(str(message))
    error.code = str(code)
    if re.fullmatch("[0-9]{1,9}", str(retry_after)):
        error.retry_after = int(str(retry_after))
    return error
