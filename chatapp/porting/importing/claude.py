"""Claude: a list of messages made of blocks. In newer files each names the one that it follows."""

from collections import Counter, deque
from typing import Any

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

PRODUCT = "Claude"


class _Block(Foreign):
    type: str = "text"
    text: str = ""
    thinking: str = ""
    name: str = ""
    input: Any = None
    content: Any = None
    is_error: bool = False
    citations: list[Any] = []


class _File(Foreign):
    file_name: str = ""
    extracted_content: str = ""


class _Message(Foreign):
    sender: str
    uuid: str = ""
    parent_message_uuid: str | None = None
    created_at: Moment = None
    text: str = ""
    content: list[_Block] = []
    attachments: list[_File] = []
    files: list[_File] = []


class _Conversation(Foreign):
    chat_messages: list[_Message]
    uuid: str = ""
    name: str = ""
    model: str = ""
    created_at: Moment = None
    updated_at: Moment = None
    current_leaf_message_uuid: str | None = None
    is_starred: bool = False


def read(value: dict[str, Any], losses: Counter[Loss]) -> Record | None:
    given = _Conversation.model_validate(value)
    nodes: list[Node] = []
    for position, message in enumerate(given.chat_messages):
        parent = message.parent_message_uuid or (nodes[-1].key if nodes else None)
        nodes.append(node := Node(message.uuid or str(position), parent, None, message.created_at))
        if message.sender not in ("human", "assistant"):
            losses[Loss.HIDDEN] += 1
            continue
        node.role = "user" if message.sender == "human" else "assistant"
        node.model, node.steps = given.model, _steps(message, losses)
        kept = [
            file for file in message.attachments if file.extracted_content.strip() and node.role == "user"
        ]
        node.texts, names = [(f.file_name, f.extracted_content) for f in kept], {f.file_name for f in kept}
        lost = len(message.attachments) - len(kept) + sum(f.file_name not in names for f in message.files)
        losses[Loss.ATTACHMENTS] += lost
        node.lost_parts = lost > 0
    current = given.current_leaf_message_uuid or (nodes[-1].key if nodes else None)
    outline = Outline(
        PRODUCT,
        given.uuid,
        given.name,
        given.created_at,
        given.updated_at,
        nodes,
        current,
        pinned=given.is_starred,
    )
    return weaving.record_of(outline, losses)


def _steps(message: _Message, losses: Counter[Loss]) -> list[Step]:
    steps: list[Step] = []
    unanswered: deque[Call] = deque()
    for block in message.content:
        losses[Loss.CITATIONS] += len(block.citations)
        if block.type == "thinking":
            steps.append(Thinking(block.thinking))
        elif block.type == "tool_use":
            steps.append(call := Call(block.name, arguments(block.input)))
            unanswered.append(call)
        elif block.type == "tool_result" and unanswered:
            call = unanswered.popleft()
            call.result, call.failed = words(block.content), block.is_error
        elif block.type == "text" or block.text:
            steps.append(Text(block.text))
        elif block.type != "token_budget":
            losses[Loss.MEDIA] += 1
    # Where the blocks have words, `text` repeats them, with the thinking mixed in.
    thought = next((block.thinking for block in message.content if block.thinking), None)
    said = any(isinstance(step, Text) and step.text for step in steps)
    if not (said or (thought and thought in message.text)):
        steps.append(Text(message.text))
    return steps
