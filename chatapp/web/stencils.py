"""The partials that stand between a question and its first token, drawn once for each language.

A template takes as long as ten queries, and these differ from run to run only by some ids and a text. So each
is drawn with stand-ins for those, which are then filled in. A flag gives a stencil of its own. The template
must not branch on anything else that varies.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import ParamSpec
from uuid import UUID

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.html import conditional_escape
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from chatapp.events.records import MessageRecord, RunRecord
from chatapp.rendering.turns import Answer, Turn
from chatapp.templatetags.chat import may_scroll

P = ParamSpec("P")
Context = dict[str, object]

_STAND_IN = "00000000-0000-0000-0000-00000000000"
"""With an argument's position, it passes for an id as well as for a short text."""


def _stencil(partial: str) -> Callable[[Callable[P, Context]], Callable[P, str]]:
    def decorate(context: Callable[..., Context]) -> Callable[..., str]:
        @cache
        def cut(language: str | None, *stand_ins: object) -> list[str]:
            drawn = render_to_string(f"chat/{partial}.html", context(*stand_ins)).strip()
            return re.split(rf"{_STAND_IN}(\d)", drawn)

        def draw(*values: object) -> str:
            stand_ins = [v if isinstance(v, bool) else f"{_STAND_IN}{n}" for n, v in enumerate(values)]
            filled = [conditional_escape(v) if isinstance(v, str) else str(v) for v in values]
            parts = cut(get_language(), *stand_ins).copy()
            parts[1::2] = [filled[int(position)] for position in parts[1::2]]
            return "".join(parts)

        return draw

    return decorate


@_stencil("heading_buttons")
def heading_buttons(conversation_id: UUID, archived: bool, trusts: bool, /) -> Context:
    return {"conversation": {"id": conversation_id, "archived": archived, "always_approved": trusts}}


@_stencil("controls")
def stop_button(run_id: UUID, /) -> Context:
    return {"active_run": run_id}


def fits_turn(question: MessageRecord) -> bool:
    return bool(question.content) and not (question.attachments or may_scroll(question.content))


@_stencil("turns")
def turn(conversation_id: UUID, question_id: UUID, run_id: UUID, content: str, /) -> Context:
    """A question that `fits_turn`, and a run that has not begun."""
    question = MessageRecord(
        id=question_id,
        role="user",
        content=content,
        status="complete",
        run_id=run_id,
        previous_id=None,
        created_at=timezone.now(),
    )
    answer = Answer(RunRecord(id=run_id, question_id=question_id))
    return {"conversation_id": conversation_id, "turns": [Turn(question_id, question, [answer])]}


@_stencil("step")
def text_step(message_id: UUID, phase: str, html: SafeString, /) -> Context:
    """An assistant's message that has begun to stream, without thinking."""
    message = {"id": message_id, "role": "assistant", "status": "streaming", "phase": phase, "output": None}
    return {"step": {"message": message, "html": html}}
