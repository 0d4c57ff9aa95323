"""The context headers that stand in for fields which a request leaves out."""

from collections.abc import Mapping
from typing import TypeVar

from chatapp.core.errors import Invalid
from chatapp.sockets.requests import Request

R = TypeVar("R", bound=Request)

_HEADER_OF = {"conversation_id": "x-session-id", "agent": "x-agent-schema", "model": "x-model-name"}


def check(headers: Mapping[str, str]) -> None:
    """Ignored, `X-Is-Eval` would let an evaluation pass for real use."""
    if headers.get("x-is-eval", "").strip().lower() not in ("", "false", "0", "no"):
        raise Invalid("X-Is-Eval: not supported in this version.")


def fill_in(request: R, headers: Mapping[str, str]) -> R:
    left_out = [field for field, value in request if value is None and field in _HEADER_OF]
    defaults = {field: headers.get(_HEADER_OF[field], "").strip() or None for field in left_out}
    return request.model_copy(update=defaults)
