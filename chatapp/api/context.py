"""The context headers that stand in for fields which a request leaves out, and the other way round."""

from collections.abc import Mapping
from typing import TypeVar

from chatapp.core.errors import Forbidden, Invalid
from chatapp.sockets.requests import Auth, Request

R = TypeVar("R", bound=Request)

_HEADER_OF = {"conversation_id": "x-session-id", "agent": "x-agent-schema", "model": "x-model-name"}
_AUTH_HEADER_OF = {"user_id": "x-user-id", "tenant_id": "x-tenant-id", "is_eval": "x-is-eval"}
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


def with_fields_of(auth: Auth, headers: Mapping[str, str]) -> dict[str, str]:
    """The handshake's headers, with those that its `auth` frame stands in for."""
    merged = dict(headers)
    for field, header in _AUTH_HEADER_OF.items():
        if field in auth.model_fields_set:
            if header in headers:  # A proxy may have set it, to hold its client to it.
                raise Forbidden(
                    f"{field}: the handshake already has {header.title()}. Give only one of them."
                )
            merged[header] = str(getattr(auth, field))
    return merged
