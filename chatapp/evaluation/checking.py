"""Deciding one check of one answer."""

import asyncio
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace

from chatapp.core import jsontext, patterns
from chatapp.core.errors import ChatError, Invalid
from chatapp.evaluation.cases import Check, Kind
from chatapp.evaluation.judging import Judge

PATTERN_SECONDS = 1.0


@dataclass(frozen=True)
class Answer:
    text: str
    is_structured: bool
    """It has been read as JSON already, for the agent's output schema."""
    tools: Collection[str]
    """Those that the agent or a member called, whatever came of it."""


async def decide(check: Check, answer: Answer, judge: Judge) -> tuple[Check, str]:
    """The check with its outcome, and the judge's reason if one was asked."""
    if check.kind != Kind.JUDGE:
        return await asyncio.to_thread(_by_rule, check, answer), ""
    try:
        verdict = await judge.decide(check.value)
    except ChatError as error:
        return replace(check, outcome="error", detail=f"The judge {judge.name} failed. {error.message}"), ""
    return _settled(check, verdict.passed, f"Judged by {judge.name}."), verdict.reason


def _by_rule(check: Check, answer: Answer) -> Check:
    match check.kind:
        case Kind.CONTAINS | Kind.NOT_CONTAINS:
            found = _folded(check.value) in _folded(answer.text)
            return _settled(check, found == (check.kind == Kind.CONTAINS))
        case Kind.TOOL_CALLED | Kind.TOOL_NOT_CALLED:
            passed = (check.value in answer.tools) == (check.kind == Kind.TOOL_CALLED)
            called = ", ".join(sorted(answer.tools)) or "no tool"
            return _settled(check, passed, "" if passed else f"It called {called}.")
        case Kind.PATTERN:
            return _by_pattern(check, answer.text)
    return _settled(check, True) if answer.is_structured else _as_json(check, answer.text)


def _by_pattern(check: Check, text: str) -> Check:
    try:
        found = patterns.prepare(check.value).search(text, timeout=PATTERN_SECONDS, concurrent=True)
    except (TimeoutError, MemoryError):
        return replace(check, outcome="error", detail="The pattern took too long to match. Simplify it.")
    return _settled(check, found is not None)


def _as_json(check: Check, text: str) -> Check:
    try:
        jsontext.parse(text)
    except Invalid:
        return _settled(check, False, "It is in a code fence." if text.lstrip().startswith("```") else "")
    return _settled(check, True)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text.casefold()).split())


def _settled(check: Check, passed: bool, detail: str = "") -> Check:
    return replace(check, outcome="passed" if passed else "failed", detail=detail)
