"""ChatGPT: a tree in which thinking, each call and each result are nodes of their own."""

import re
from collections import Counter
from typing import Any

from pydantic import Field

from chatapp.porting.importing import weaving
from chatapp.porting.importing.outline import Call, Foreign, Moment, Node, Outline, Text, Thinking, arguments
from chatapp.porting.record import Record
from chatapp.porting.report import Loss

PRODUCT = "ChatGPT"

# Its page draws citations and names from marks in the private use area. Older answers have them in brackets.
_MARK = re.compile("\ue200([^\ue200\ue201]*)\ue201|【[\\d:]+†[^【】]*】|[\ue203\ue204\ue206]")
_ENTITY = re.compile('entity\ue202\\["[^"]*", ?"([^"]*)"')
_RESULTS_PER_CALL = 20


class _Thought(Foreign):
    summary: str = ""
    content: str = ""


class _Content(Foreign):
    content_type: str = "text"
    parts: list[Any] = []
    text: str = ""
    result: str = ""
    thoughts: list[_Thought] = []


class _Author(Foreign):
    role: str


class _Metadata(Foreign):
    is_visually_hidden_from_conversation: bool = False
    model_slug: str = ""
    attachments: list[Any] = []


class _Message(Foreign):
    author: _Author
    content: _Content = Field(default_factory=_Content)
    metadata: _Metadata = Field(default_factory=_Metadata)
    create_time: Moment = None
    recipient: str = "all"
    status: str = ""


class _Entry(Foreign):
    message: _Message | None = None
    parent: str | None = None


class _Conversation(Foreign):
    mapping: dict[str, _Entry]
    conversation_id: str = ""
    id: str = ""
    title: str = ""
    create_time: Moment = None
    update_time: Moment = None
    current_node: str | None = None
    is_archived: bool = False
    is_starred: bool = False


def read(value: dict[str, Any], losses: Counter[Loss]) -> Record | None:
    given = _Conversation.model_validate(value)
    nodes = {key: Node(key, entry.parent) for key, entry in given.mapping.items()}
    results = []
    for key, entry in given.mapping.items():
        if message := entry.message:
            text = _fill(nodes[key], message, losses)
            if message.author.role == "tool" and text.strip():
                results.append((nodes[key], text))
    for node, text in sorted(results, key=lambda result: result[0].time.timestamp() if result[0].time else 0):
        if call := _call_before(node, nodes):
            call.result = f"{call.result}\n\n{text}" if call.result else text
        else:
            losses[Loss.HIDDEN] += 1
    outline = Outline(
        PRODUCT,
        given.conversation_id or given.id,
        given.title,
        given.create_time,
        given.update_time,
        list(nodes.values()),
        given.current_node,
        given.is_archived,
        pinned=given.is_starred,
    )
    return weaving.record_of(outline, losses)


def _fill(node: Node, message: _Message, losses: Counter[Loss]) -> str:
    """Gives its text."""
    content, role = message.content, message.author.role
    parts = [part.get("text") if isinstance(part, dict) else part for part in content.parts if part]
    texts = [part for part in parts if isinstance(part, str)]
    text = "\n\n".join(filter(None, [*texts, content.text, content.result]))
    media = len(parts) - len(texts)
    files = max(0, len(message.metadata.attachments) - media)  # A picture is listed in both places.
    losses.update({Loss.MEDIA: media, Loss.ATTACHMENTS: files})
    node.time, node.model, node.lost_parts = (
        message.create_time,
        message.metadata.model_slug,
        media + files > 0,
    )
    if role == "tool":
        return text
    if role == "assistant" and message.recipient != "all":
        node.role, node.steps = "assistant", [Call(message.recipient, arguments(text))]
    elif message.metadata.is_visually_hidden_from_conversation or role not in ("user", "assistant"):
        losses[Loss.HIDDEN] += bool(text) or content.content_type == "user_editable_context"
    elif role == "user":
        node.role, node.steps = "user", [Text(text)]
    else:
        thoughts = [f"**{t.summary}**\n\n{t.content}" if t.summary else t.content for t in content.thoughts]
        node.role, node.steps = "assistant", [*map(Thinking, thoughts), Text(_unmarked(text, losses))]
        if message.status in ("in_progress", "finished_partial_completion"):
            node.status = "cancelled"
    return text


def _call_before(result: Node, nodes: dict[str, Node]) -> Call | None:
    node: Node | None = result
    for _ in range(_RESULTS_PER_CALL):
        if node and node.role is None:
            node = nodes.get(node.parent or "")
    return node.steps[0] if node and node.steps and isinstance(node.steps[0], Call) else None


def _unmarked(text: str, losses: Counter[Loss]) -> str:
    def instead(mark: re.Match[str]) -> str:
        if entity := _ENTITY.match(mark[1] or ""):
            return entity[1]
        losses[Loss.CITATIONS] += len(mark[0]) > 1
        return ""

    return _MARK.sub(instead, text)
