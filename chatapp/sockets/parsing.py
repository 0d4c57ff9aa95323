"""From a frame's text to a request."""

import asyncio
from typing import Any, NamedTuple

from pydantic import ValidationError

from chatapp.core import jsontext, limits
from chatapp.core.errors import Invalid, TooLarge
from chatapp.core.text import shorten
from chatapp.core.validation import describe
from chatapp.sockets import replies, requests

_PARSED_ON_THE_LOOP = 100_000


class Exchange(NamedTuple):
    request: type[requests.Request]
    reply: type[replies.Ok] = replies.Ok


BY_TYPE = {
    "auth": Exchange(requests.Auth),
    "send": Exchange(requests.Send, replies.RunReply),
    "subscribe": Exchange(requests.Subscribe),
    "unsubscribe": Exchange(requests.Unsubscribe),
    "subscribe_list": Exchange(requests.SubscribeList),
    "unsubscribe_list": Exchange(requests.UnsubscribeList),
    "cancel": Exchange(requests.Cancel, replies.StatusReply),
    "retry": Exchange(requests.Retry, replies.RunReply),
    "steer": Exchange(requests.Steer, replies.StatusReply),
    "approve": Exchange(requests.Approve, replies.ApprovalReply),
    "tool_result": Exchange(requests.ToolResult, replies.ToolResultReply),
    "edit": Exchange(requests.Edit, replies.RunReply),
    "regenerate": Exchange(requests.Regenerate, replies.RunReply),
    "continue": Exchange(requests.Continue, replies.RunReply),
    "switch": Exchange(requests.Switch, replies.SwitchReply),
    "ping": Exchange(requests.Ping),
}


async def read(text: str | None) -> dict[str, Any]:
    """None stands for a binary frame."""
    if text is None:
        raise Invalid("Send JSON in text frames, not binary ones.")
    if len(text) > limits.REQUEST_BYTES:
        raise TooLarge(f"A frame holds up to {limits.REQUEST_BYTES:,} bytes.")
    if len(text) > _PARSED_ON_THE_LOOP:
        return await asyncio.to_thread(jsontext.parse_object, text)
    return jsontext.parse_object(text)


def echo(frame: dict[str, Any]) -> dict[str, object]:
    """What the reply repeats."""
    if "id" not in frame:
        return {}
    if isinstance(frame["id"], list | dict | bool) or len(str(frame["id"])) > limits.NAME_CHARS:
        raise Invalid(f"id: must be a string or a number of up to {limits.NAME_CHARS} characters.")
    return {"id": frame["id"]}


def parse(frame: dict[str, Any]) -> requests.Request:
    name = frame.get("type")
    if not isinstance(name, str) or name not in BY_TYPE:
        given = "missing" if name is None else f"{shorten(repr(name), 80)} is unknown"
        raise Invalid(f"type: {given}. Use one of {', '.join(BY_TYPE)}.")
    fields = {key: value for key, value in frame.items() if key not in ("type", "id")}
    try:
        return BY_TYPE[name].request.model_validate(fields)
    except ValidationError as error:
        raise Invalid(describe(error)) from None
