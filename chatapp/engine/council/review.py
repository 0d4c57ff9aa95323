"""A member looks at the answers, and must vote or offer a better one."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from chatapp.engine import loop, requests, results, rounds, tokens
from chatapp.engine.context import RunContext
from chatapp.engine.council.standing import Standing
from chatapp.engine.job import Job
from chatapp.engine.messages import ToolMessage
from chatapp.engine.model import ModelError, ToolSpec
from chatapp.engine.tool import Tool, ToolError
from chatapp.engine.voice import Voice

CORRECTIONS = 3
NEW_ANSWERS = 2
_REASON_CHARS = 300
_FRAME = re.compile("<(?=/?agent)", re.IGNORECASE)


async def hold(voice: Voice, standing: Standing, turn: ToolMessage, job: Job) -> ToolMessage:
    label = turn.arguments["label"]
    tools = _Ballot(standing, label).tools()
    task = "Call vote for the best answer."
    if standing.new_answers[label] < NEW_ANSWERS:
        task += " Only if you can write a clearly better one, call new_answer instead."
    job.brief = f"{show_answers(standing, label, voice)}\n\n{task}"
    allowed = CORRECTIONS - standing.corrections[label]
    broke = f"It neither voted nor gave a new answer, though it was corrected {CORRECTIONS} times."
    while True:
        await rounds.settle(job, tools)
        steps = len({call.step_id for call in job.calls})
        if cast := next((call for call in job.calls if call.status == "success"), None):
            choice = _label(cast.arguments["agent_id"]) if cast.name == "vote" else None
            text = cast.arguments.get("reason") or "" if choice else cast.arguments["content"]
            return results.success(turn, text, output={"vote": choice, "corrections": steps - 1})
        if steps > allowed:
            raise ModelError(broke)
        bare = replace(loop.bare_request(job, voice, tools), must_call=True)
        response = await requests.respond(job, voice, bare)
        if response.calls:
            loop.call_tools(job, response, tools)
        elif steps < allowed:
            loop.correct(job, response, f"Words alone do not count here. {task}")
        else:
            raise loop.reject(job, response, broke)


def show_answers(standing: Standing, reader: str, voice: Voice) -> str:
    """Models favour what they read first. So each reader starts at another answer, and never at its own."""
    labels = list(standing.answers)
    start = labels.index(reader) + 1
    share = voice.model.context_tokens // 2 // len(labels)
    shown = ["These answers to the above were written independently:"]
    for label in labels[start:] + labels[:start]:
        whole = standing.answers[label]
        text = next(tokens.pieces(whole, share))
        cut = "\n[The rest was cut to fit your context.]" if len(text) < len(whole) else ""
        # An answer must not be able to close its own frame and pose as another.
        text = _FRAME.sub("<\u2060", text)
        shown.append(f"<{label}>\n{text}{cut}\n</{label}>")
    return "\n\n".join(shown)


class _Ballot:
    """The two tools. They only check: what a call means is read from its stored message."""

    def __init__(self, standing: Standing, label: str) -> None:
        self._standing = standing
        self._label = label

    def tools(self) -> dict[str, Tool]:
        vote = {
            "agent_id": {"type": "string", "enum": list(self._standing.answers)},
            "reason": {"type": "string", "maxLength": _REASON_CHARS},
        }
        tools = [Tool(_spec("vote", "Vote for the best answer, with a short reason.", vote), self._vote)]
        if self._standing.new_answers[self._label] < NEW_ANSWERS:
            purpose = "Offer a complete answer that is better than all of those shown."
            tools.append(
                Tool(_spec("new_answer", purpose, {"content": {"type": "string"}}), self._new_answer)
            )
        return {tool.name: tool for tool in tools}

    async def _vote(self, arguments: Mapping[str, Any], context: RunContext) -> str:
        if _label(arguments.get("agent_id")) not in self._standing.answers:
            raise ToolError(f"agent_id must be one of {', '.join(self._standing.answers)}. Vote again.")
        if not isinstance(arguments.get("reason") or "", str):
            raise ToolError("reason must be text. Vote again.")
        return "Your vote is counted."

    async def _new_answer(self, arguments: Mapping[str, Any], context: RunContext) -> str:
        if not (isinstance(content := arguments.get("content"), str) and content.strip()):
            raise ToolError("content must be the text of your answer.")
        if author := self._standing.author_of(content):
            raise ToolError(f"Rejected: that is a duplicate of the answer of {author}. Vote instead.")
        return "Your answer is entered."


def _label(value: object) -> str:
    return str(value).strip().lower()


def _spec(name: str, description: str, properties: dict[str, Any]) -> ToolSpec:
    return ToolSpec(
        name, description, {"type": "object", "properties": properties, "required": [*properties]}
    )
