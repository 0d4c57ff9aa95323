"""Keeps what was sent to a model, for staff who inspect a run."""

import re
from collections.abc import Mapping
from hashlib import blake2b

from chatapp.budgets.metering import Call
from chatapp.core import jsontext
from chatapp.engine.messages import UserMessage
from chatapp.engine.model import Reply, Request
from chatapp.events.journal import Writer
from chatapp.models.inspection import DIGEST_CHARS, Link, SentRequest

HIDDEN = "[hidden]"
_SECRET_NAME = re.compile(
    "key|token(?!s)|secret|passw|auth|credential|cookie|header|signature", re.IGNORECASE
)


class Keeper:
    """For one attempt."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._kept: set[str] = set()

    def keep(self, call: Call, request: Request) -> None:
        """`request` is as it leaves: with the cap that a budget has left it."""
        assert call.run_id
        instructions, tools = _link("", request.instructions), _link("", list(request.tools))
        chain: list[Link] = []
        for item in request.history:
            chain.append(_link(chain[-1][0] if chain else "", _shown(item)))
        row = SentRequest(
            key=call.key,
            conversation_id=self._writer.attempt.conversation_id,
            run_id=call.run_id,
            purpose=call.purpose,
            model_name=call.row.name,
            instructions=instructions[0],
            tools=tools[0],
            history=chain[-1][0] if chain else "",
            settings=jsontext.dump(_settings(request)),
        )
        row.loose = [link for link in (instructions, tools) if link[0] not in self._kept]
        row.chain = [link for link in chain if link[0] not in self._kept]
        self._kept.update(link[0] for link in (*row.loose, *row.chain))
        self._writer.add(row, urgent=False)


def _link(previous: str, value: object) -> Link:
    body = jsontext.dump(value)
    digest = blake2b((previous + body).encode(errors="replace"), digest_size=DIGEST_CHARS // 2)
    return digest.hexdigest(), previous, body


def _shown(item: UserMessage | Reply) -> dict[str, object]:
    """Without an image's bytes, and without a vendor's memo."""
    if isinstance(item, UserMessage):
        images = [
            {"name": each.name, "type": each.image.media_type, "bytes": len(each.image.base64) * 3 // 4}
            for each in item.attachments
            if each.image
        ]
        return {"role": "user", "content": item.content, "images": images}
    calls = [
        {"name": call.name, "arguments": call.arguments, "status": call.status, "result": call.content}
        for call in item.calls
    ]
    return {"role": "assistant", "content": item.content, "thinking": item.thinking, "calls": calls}


def _settings(request: Request) -> dict[str, object]:
    parameters = request.parameters
    named = {
        "temperature": parameters.temperature,
        "max_tokens": parameters.max_tokens,
        **parameters.sampling,
        "params": _without_secrets(parameters.extra) or None,
        "output_schema": request.schema,
        "must_call": request.must_call or None,
    }
    return {name: value for name, value in named.items() if value is not None}


def _without_secrets(value: object) -> object:
    """An agent's other parameters are free-form, and some gateways take a key there."""
    if isinstance(value, Mapping):
        return {k: HIDDEN if _SECRET_NAME.search(k) else _without_secrets(v) for k, v in value.items()}
    return [_without_secrets(each) for each in value] if isinstance(value, list) else value
