"""An evaluation's results for a terminal, and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict

from chatapp.core import limits
from chatapp.core.text import shorten
from chatapp.evaluation import results
from chatapp.models import Evaluation

_WORDS = {"passed": "pass", "failed": "FAIL", "error": "ERROR"}
_ANSWER_CHARS = 300


def text(evaluation: Evaluation) -> str:
    """Control characters are spelled out, since a model's text could drive the terminal."""
    lines = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in _lines(evaluation))
    return "\n".join(lines)


def as_json(evaluation: Evaluation) -> dict[str, object]:
    tally = results.tallies([evaluation.pk])[evaluation.pk]
    return {
        "id": evaluation.pk,
        "set": evaluation.case_set.name,
        "agent": evaluation.agent_name,
        "agent_version": evaluation.agent_version,
        "member_versions": evaluation.member_versions,
        "status": evaluation.status,
        "stop_reason": evaluation.stop_reason or None,
        **asdict(tally),
        "cases": list(map(_case, results.shown(list(results.of(evaluation)), limits.MESSAGE_CHARS))),
    }


def _case(shown: results.Shown) -> dict[str, object]:
    result = shown.result
    return {
        "name": result.case.name,
        "status": result.status,
        "error": result.error or None,
        "answer": shown.answer,
        "conversation_id": result.conversation_id and str(result.conversation_id),
        "model": result.model_name or None,
        "tokens": result.tokens,
        "duration_ms": result.duration_ms,
        "checks": [
            asdict(check) | {"model_labelled": check.is_model_labelled, "reason": reason}
            for check, reason in shown.checks
        ],
    }


def _lines(evaluation: Evaluation) -> Iterator[str]:
    yield str(evaluation)
    for shown in results.shown(list(results.of(evaluation))):
        result = shown.result
        labelled = " (model-labelled)" if shown.is_model_labelled else ""
        yield f"  {_WORDS.get(result.status, result.status):7} {result.case.name}{labelled}"
        if result.status in ("failed", "error"):
            yield from (f"{'':12}{line}" for line in _causes(shown))
    stopped = f" Stopped: {evaluation.stop_reason}" if evaluation.stop_reason else ""
    yield f"{results.tallies([evaluation.pk])[evaluation.pk]}.{stopped}"


def _causes(shown: results.Shown) -> Iterator[str]:
    if shown.result.error:
        yield shorten(shown.result.error, 1_000)
    for check, reason in shown.checks:
        if check.outcome in ("failed", "error"):
            labelled = " (model-labelled)" if check.is_model_labelled else ""
            yield f"{check.outcome}: {check}{labelled}. {check.detail} {reason}".rstrip()
    if shown.answer is not None:
        yield f"answer: {shorten(shown.answer, _ANSWER_CHARS)}"
