"""From an outline to a record: its nodes become messages with phases, and the runs that they belong to.

Each ID follows from a key in the file, so that a later export gives the same ones.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from uuid import NAMESPACE_URL, UUID, uuid5

from django.utils import timezone
from django.utils.translation import gettext as _

from chatapp.core import jsontext, limits
from chatapp.core.errors import Invalid
from chatapp.core.text import shorten
from chatapp.engine import phases
from chatapp.porting.importing.outline import Call, Node, Outline, Step, Text, Thinking
from chatapp.porting.record import EARLIEST, Record
from chatapp.porting.report import Loss

Fields = dict[str, Any]

_FIRST_WORDS = 60
_UNFIT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")  # Vendors refuse a history that has other tool names.
_RUN_STATUS = {"complete": "completed", "cancelled": "cancelled", "failed": "failed"}


def record_of(outline: Outline, losses: Counter[Loss]) -> Record | None:
    """None if nothing was said."""
    return _Weaver(outline, losses).record()


@dataclass
class _Place:
    """Where a branch has got to."""

    time: datetime
    last: Fields | None = None
    question: Fields | None = None
    run: Fields | None = None
    after_tools: bool = False
    thinking: str = ""
    """It waits for the text that it led to."""


class _Weaver:
    def __init__(self, outline: Outline, losses: Counter[Loss]) -> None:
        self._outline, self._losses = outline, losses
        self._id = uuid5(NAMESPACE_URL, f"{outline.product}:{outline.key or _key_by_opening(outline)}")
        self._messages: list[Fields] = []
        self._runs: list[Fields] = []
        self._texts: dict[UUID, str] = {}

    def record(self) -> Record | None:
        outline = self._outline
        times = [node.time for node in outline.nodes if node.time]
        began = outline.created_at or min(times, default=outline.updated_at or timezone.now())
        ends = self._walk(began)
        if not self._messages:
            return None
        head = ends.get(outline.current) or max(reversed(self._messages), key=lambda m: m["created_at"])
        fields = {
            "id": self._id,
            "title": shorten(outline.title, limits.TITLE_CHARS)
            or shorten(self._messages[0]["content"], _FIRST_WORDS),
            "instructions": self._within(outline.instructions, limits.INSTRUCTIONS_CHARS),
            "archived": outline.archived,
            "pinned": outline.pinned,
            "created_at": began,
            "updated_at": outline.updated_at or max(times, default=began),
            "head_id": head["id"],
        }
        parts = {"messages": self._messages, "runs": self._runs, "attached_texts": self._texts}
        return Record.model_validate(fields | parts)

    def _walk(self, began: datetime) -> dict[str | None, Fields | None]:
        """Gives the last message up to each node."""
        nodes = self._outline.nodes
        keys = {node.key for node in nodes}
        if len(keys) < len(nodes):
            raise Invalid(_("Two of its messages have the same ID."))
        children: defaultdict[str | None, list[Node]] = defaultdict(list)
        for node in sorted(nodes, key=lambda node: node.time or EARLIEST):
            children[node.parent if node.parent in keys else None].append(node)
        ends: dict[str | None, Fields | None] = {}
        ahead = [(node, _Place(began)) for node in reversed(children[None])]
        while ahead:
            node, place = ahead.pop()
            place.time = node.time or place.time
            if node.role == "user":
                self._ask(node, place)
            elif node.role == "assistant":
                self._answer(node, place)
            following = children[node.key]
            if place.thinking and (len(following) != 1 or following[0].role == "user"):
                self._say(node, place, "thinking", "")
            ends[node.key] = place.last
            for position, child in reversed(list(enumerate(following))):
                ahead.append((child, replace(place, run=None if position else place.run)))
        if len(ends) < len(nodes):
            raise Invalid(_("Its messages follow each other in a circle."))
        return ends

    def _ask(self, node: Node, place: _Place) -> None:
        text = "\n\n".join(step.text for step in node.steps if isinstance(step, Text) and step.text.strip())
        if not (text or node.texts or node.lost_parts):
            return
        self._question(node.key, place, text or ("" if node.texts else _("[A file that was not imported]")))
        attachments = []
        for position, (name, content) in enumerate(node.texts):
            self._texts[key := self._id_of(node.key, f"attachment {position}")] = content
            attachments.append({"id": key, "name": shorten(name, limits.NAME_CHARS) or "pasted.txt"})
        self._messages[-1]["attachments"] = attachments

    def _question(self, key: str, place: _Place, text: str) -> Fields:
        content = self._within(text, limits.MESSAGE_CHARS)
        place.question = self._add(place, id=self._id_of(key, "question"), role="user", content=content)
        place.run, place.after_tools = None, False
        return place.question

    def _answer(self, node: Node, place: _Place) -> None:
        for position, step in enumerate(_joined(node.steps)):
            match step:
                case Thinking(text):
                    place.thinking = f"{place.thinking}\n\n{text}".strip()[: limits.MESSAGE_CHARS + 1]
                case Text(text):
                    self._say(node, place, f"text {position}", text)
                case Call():
                    if place.thinking:
                        self._say(node, place, f"thinking {position}", "")
                    self._call(node, place, f"call {position}", step)
        last = place.last
        if node.status != "complete" and place.run and last and last["role"] == "assistant":
            last["status"], place.run["status"] = node.status, _RUN_STATUS[node.status]
            if node.status == "failed":
                place.run["error"] = {"code": "model_error", "message": _("The answer broke off.")}

    def _say(self, node: Node, place: _Place, part: str, text: str) -> None:
        run_id, own = self._run(node, place), self._id_of(node.key, part)
        streaming = phases.while_streaming(after_tools=place.after_tools)
        self._add(
            place,
            id=own,
            step_id=own,
            run_id=run_id,
            role="assistant",
            phase=phases.once_complete(streaming, before_tools=False),
            content=self._within(text, limits.MESSAGE_CHARS),
            thinking=self._within(place.thinking, limits.MESSAGE_CHARS),
        )
        place.thinking = ""

    def _call(self, node: Node, place: _Place, part: str, call: Call) -> None:
        run_id = self._run(node, place)
        step_id = own = self._id_of(node.key, part)
        if (text := place.last) and text["role"] == "assistant" and text["run_id"] == run_id:
            streaming = phases.while_streaming(after_tools=place.after_tools)
            text["phase"], step_id = phases.once_complete(streaming, before_tools=True), text["step_id"]
        given = call.arguments
        if len(spelt := jsontext.dump(given)) > limits.TOOL_ARGUMENT_CHARS:
            given = {"input": self._within(spelt, limits.TOOL_ARGUMENT_CHARS)}
        self._add(
            place,
            id=own,
            step_id=step_id,
            run_id=run_id,
            role="tool",
            tool_name=_UNFIT_IN_A_NAME.sub("_", call.name[:64]) or "tool",
            tool_arguments=given,
            tool_status="failed" if call.failed else "success",
            content=self._within(call.result, limits.TOOL_RESULT_CHARS),
            truncated=len(call.result) > limits.TOOL_RESULT_CHARS,
        )
        place.after_tools = True

    def _run(self, node: Node, place: _Place) -> object:
        if place.run is None:
            # Here every answer has a question, and elsewhere a model may speak first.
            question = place.question or self._question(node.key, place, _("[No question]"))
            place.run = {"id": self._id_of(node.key, "run"), "question_id": question["id"]}
            place.run |= {"agent": self._outline.product, "created_at": place.time}
            if place.last and place.last is not question:
                place.run["after_id"] = place.last["id"]
            self._runs.append(place.run)
            question.setdefault("run_id", place.run["id"])
        place.run["model"] = shorten(node.model, limits.NAME_CHARS) or place.run.get("model")
        place.run["finished_at"] = place.time
        return place.run["id"]

    def _add(self, place: _Place, **fields: Any) -> Fields:
        place.last = fields | {"previous_id": place.last and place.last["id"], "created_at": place.time}
        self._messages.append(place.last)
        return place.last

    def _id_of(self, key: str, part: str) -> UUID:
        return uuid5(self._id, f"{part}:{key}")

    def _within(self, text: str, most: int) -> str:
        self._losses[Loss.SHORTENED] += len(text) > most
        return text[:most]


def _joined(steps: list[Step]) -> list[Step]:
    """Without what is blank, and with adjacent texts as one."""
    groups: list[Step | list[str]] = []
    for step in steps:
        if isinstance(step, Call) or (isinstance(step, Thinking) and step.text.strip()):
            groups.append(step)
        elif step.text.strip() and groups and isinstance(groups[-1], list):
            groups[-1].append(step.text)
        elif step.text.strip():
            groups.append([step.text])
    return [Text("\n\n".join(each)) if isinstance(each, list) else each for each in groups]


def _key_by_opening(outline: Outline) -> str:
    """For a conversation that has no ID. It must not change as the conversation grows."""
    first = min((n for n in outline.nodes if n.role), key=lambda n: (n.time or EARLIEST, n.key), default=None)
    said = [step.text for step in first.steps if isinstance(step, Text)] if first else []
    return jsontext.dump([outline.created_at, first and first.key, first and first.time, said])
