"""The context headers that stand in for fields which a request leaves out."""

from collections.abc import Mapping
from typing import TypeVar

from chatapp.core.errors import Invalid
from chatapp.sockets.requests import Request

R = TypeVar("R", bound=Request)

_HEADER_OF = {"conversation_id": "x-session-id", "agent": "x-agent-schema", "model": "x-model-name"}
_YES, _NO = ("true", "1", "yes"), ("false", "0", "no", "")


def is_eval(headers: Mapping[str, str]) -> bool:
    """A value that is not understood is refused: it would let an evaluation pass for real use."""
    value = headers.get("x-is-eval", "").strip().lower()
    if value not in (*_YES, *_NO):
        raise Invalid("X-Is-Eval: must be true or false.")
    return value in _YES


def fill_in(request: R, headers: Mapping[str, str]) -> R:
    left_out = [field for field, value in request if value is None and field in _HEADER_OF]
    defaults = {field: headers.get(_HEADER_OF[field], "").strip() or None for field in left_out}
    return request.model_copy(update=defaults)
