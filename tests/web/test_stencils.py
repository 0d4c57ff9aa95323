"""A stencil must give what its template gives."""

from uuid import uuid4

import pytest
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString

from chatapp.events.records import MessageRecord, RunRecord
from chatapp.rendering.turns import Answer, Shown, Turn
from chatapp.web import stencils

CHAT, RUN = uuid4(), uuid4()
TEXTS = ["Hi", " ", "<b>&\"'\n{{ x }}", "00000000-0000-0000-0000-000000000001", "x" * 300]


def template(partial, **context):
    return render_to_string(f"chat/{partial}.html", {"conversation_id": CHAT, **context}).strip()


def message(**fields):
    return MessageRecord(id=uuid4(), run_id=RUN, previous_id=uuid4(), created_at=timezone.now(), **fields)


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("is_staff", [False, True])
def test_a_new_turn(text, is_staff):
    question = message(role="user", status="complete", content=text)
    turn = Turn(question.id, question, [Answer(RunRecord(id=RUN, question_id=question.id))])
    assert stencils.fits_turn(question)
    assert stencils.turn(CHAT, question.id, RUN, text) == template("turns", turns=[turn], is_staff=is_staff)


@pytest.mark.parametrize("text", ["", "x" * 301])
def test_a_question_that_is_drawn_otherwise_does_not_fit(text):
    assert not stencils.fits_turn(message(role="user", status="complete", content=text))


@pytest.mark.parametrize("phase", ["pre", "post"])
@pytest.mark.parametrize("html", ["", "<p>a &amp; b</p>"])
def test_the_first_text(phase, html):
    step = Shown(message(role="assistant", status="streaming", phase=phase, content="a"), SafeString(html))
    assert stencils.text_step(step.message.id, phase, step.html) == template("step", step=step)


@pytest.mark.parametrize("archived", [False, True])
@pytest.mark.parametrize("tools", [[], ["pay"]])
def test_the_buttons(archived, tools):
    conversation = {"id": CHAT, "archived": archived, "always_approved": tools}
    drawn = template("heading_buttons", conversation=conversation)
    assert stencils.heading_buttons(CHAT, archived, bool(tools)) == drawn
    assert stencils.stop_button(RUN) == template("controls", active_run=RUN)
