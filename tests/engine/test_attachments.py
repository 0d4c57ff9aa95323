from chatapp.engine import Attachment, Image, UserMessage, history, tokens
from chatapp.engine.model import Request
from chatapp.providers.openai.body import request_body
from chatapp.providers.openai.dialects import dialect_of

SHOWN = history.repair(
    [UserMessage("Look", attachments=(Attachment(name="a.png", image=Image("image/png", "QUJD")),))]
)


def test_a_fallback_or_member_that_cannot_see_is_told_what_was_left_out():
    body = request_body("m", Request("", SHOWN), dialect_of("localhost"), {}, None, sees=False)
    assert b"was left out: you cannot see images" in body
    assert b"QUJD" not in body


def test_an_image_takes_room_in_the_context():
    assert tokens.in_history(SHOWN) > 1000
