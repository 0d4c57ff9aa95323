"""Open WebUI: a tree whose answers hold their thinking and calls as `output`, or as HTML in their text."""

import html
import re
from collections import Counter
from contextlib import suppress
from typing import Any

from pydantic import Field

from chatapp.core import jsontext
from chatapp.core.errors import Invalid
from chatapp.porting.importing import weaving
from chatapp.porting.importing.outline import (
    Call,
    Foreign,
    Moment,
    Node,
    Outline,
    Step,
    Text,
    Thinking,
    arguments,
    words,
)
from chatapp.porting.record import Record
from chatapp.porting.report import Loss

PRODUCT = "Open WebUI"

_ASIDE = re.compile(
    r'<details type="(reasoning|tool_calls|code_interpreter)"([^<>]*)>'
    r"\s*(?:<summary>[^<]*</summary>)?(.*?)(?:</details>|\Z)|\A\s*<think>(.*?)</think>",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r'\s(name|arguments|result|output)="([^"]*)"')
_QUOTING = re.compile(r"^> ?", re.MULTILINE)


class _Output(Foreign):
    type: str = ""
    call_id: str = ""
    name: str = ""
    arguments: Any = None
    content: Any = None
    summary: Any = None
    output: Any = None


class _Message(Foreign):
    role: str
    id: str = ""
    parent: str | None = Field(default=None, alias="parentId")
    content: str | list[Any] = ""
    output: list[_Output] = []
    timestamp: Moment = None
    model: str = ""
    done: bool = True
    error: Any = None
    files: list[Any] = []
    sources: list[Any] = []


class _History(Foreign):
    messages: dict[str, _Message] = {}
    current: str | None = Field(default=None, alias="currentId")


class _Chat(Foreign):
    id: str = ""
    title: str = ""
    timestamp: Moment = None
    history: _History = Field(default_factory=_History)
    messages: list[Any] = []
    params: dict[str, Any] = {}
    tags: list[Any] = []


class _Wrapper(Foreign):
    id: str = ""
    title: str = ""
    created_at: Moment = None
    updated_at: Moment = None
    archived: bool = False
    pinned: bool = False
    folder_id: str = ""
    meta: dict[str, Any] = {}


def recognises(value: dict[str, Any]) -> bool:
    chat = value.get("chat", value)
    if not isinstance(chat, dict):
        return False
    history = chat.get("history")
    return (isinstance(history, dict) and "messages" in history) or {"models", "messages"} <= chat.keys()


def read(value: dict[str, Any], losses: Counter[Loss]) -> Record | None:
    wrapper, chat = _Wrapper.model_validate(value), _Chat.model_validate(value.get("chat", value))
    messages = chat.history.messages or _in_a_row(chat.messages)
    losses[Loss.FILING] += bool(wrapper.folder_id or wrapper.meta.get("tags") or chat.tags)
    outline = Outline(
        PRODUCT,
        wrapper.id or chat.id,
        wrapper.title or chat.title,
        wrapper.created_at or chat.timestamp,
        wrapper.updated_at,
        [_node(key, message, losses) for key, message in messages.items()],
        chat.history.current,
        wrapper.archived,
        words(chat.params.get("system")),
        wrapper.pinned,
    )
    return weaving.record_of(outline, losses)


def _in_a_row(given: list[Any]) -> dict[str, _Message]:
    """The oldest files have no tree."""
    messages: dict[str, _Message] = {}
    for position, message in enumerate(map(_Message.model_validate, given)):
        message.parent = next(reversed(messages), None)
        messages[message.id or str(position)] = message
    return messages


def _node(key: str, message: _Message, losses: Counter[Loss]) -> Node:
    node = Node(key, message.parent, None, message.timestamp, model=message.model)
    parts = message.content if isinstance(message.content, list) else [message.content]
    texts = [part for part in parts if isinstance(part, str) or (isinstance(part, dict) and "text" in part)]
    lost = {Loss.MEDIA: len(parts) - len(texts), Loss.ATTACHMENTS: len(message.files)}
    losses.update(lost | {Loss.CITATIONS: len(message.sources)})
    if message.role == "user":
        node.role, node.steps, node.lost_parts = "user", [Text(words(texts))], any(lost.values())
    elif message.role == "assistant":
        listed, embedded = _listed(message.output, losses), _embedded(words(texts))
        said = [step for step in listed if isinstance(step, Text) and step.text.strip()]
        text = [] if said else [step for step in embedded if isinstance(step, Text)]
        node.role, node.steps = "assistant", listed + text if listed else embedded
        node.status = "failed" if message.error else "complete" if message.done else "cancelled"
    else:
        losses[Loss.HIDDEN] += 1
    return node


def _listed(output: list[_Output], losses: Counter[Loss]) -> list[Step]:
    steps: list[Step] = []
    calls: dict[str, Call] = {}
    for item in output:
        if item.type == "message":
            steps.append(Text(words(item.content)))
        elif item.type == "reasoning":
            steps.append(Thinking(words(item.content) or words(item.summary)))
        elif item.type == "function_call":
            calls[item.call_id] = Call(item.name, arguments(item.arguments))
            steps.append(calls[item.call_id])
        elif item.type == "function_call_output" and item.call_id in calls:
            calls[item.call_id].result = words(item.output)
        else:
            losses[Loss.MEDIA] += 1
    return steps


def _embedded(text: str) -> list[Step]:
    steps: list[Step] = []
    end = 0
    for aside in _ASIDE.finditer(text):
        steps.append(Text(text[end : aside.start()].strip()))
        end, body = aside.end(), html.unescape(aside[3] or "").strip()
        if aside[1] in (None, "reasoning"):
            steps.append(Thinking(aside[4] or _QUOTING.sub("", body)))
            continue
        about = {name: _unquoted(html.unescape(value)) for name, value in _ATTRIBUTE.findall(aside[2])}
        if aside[1] == "code_interpreter":
            steps.append(Call(aside[1], arguments(body), about.get("output", "")))
        else:
            result = about.get("result") or _unquoted(body)
            steps.append(Call(about.get("name", ""), arguments(about.get("arguments")), result))
    return [*steps, Text(text[end:].strip() if end else text)]


def _unquoted(text: str) -> str:
    with suppress(Invalid):
        if isinstance(inner := jsontext.parse(text), str):
            return inner
    return text
