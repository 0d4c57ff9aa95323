"""What the presets and a pattern of one's own remove, and what they leave."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatapp.engine import redaction
from chatapp.engine.presets import PRESETS
from chatapp.engine.redaction import Sweep, TooSlow

ALL = [rule for name in PRESETS for rule in redaction.preset(name)]
MAIL, CARD, KEY = (PRESETS[name].mark for name in ("email", "card", "key"))
BODY = "a1B2" * 6


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Ask o'neil+x@mail.example.org.", f"Ask {MAIL}."),
        ("'josé@correo.example', <a@b.example>", f"'{MAIL}', <{MAIL}>"),
        ("请联系" * 30 + "li@example.cn谢谢", "请联系" * 30 + f"{MAIL}谢谢"),
        ("4111111111111111 or 3782 822463 10005", f"{CARD} or {CARD}"),
        ("2024 4111 1111 1111 1111 12/27", f"2024 {CARD} 12/27"),
        ("5555-5555-5555-4444, ４１１１\u00a0１１１１\u00a0１１１１\u00a0１１１１", f"{CARD}, {CARD}"),
        (f'{{"log": "one\\nsk-proj-{BODY}"}}', f'{{"log": "one\\n{KEY}"}}'),
        (f"ghp_{BODY} AKIA{'A2' * 8} eyJ{BODY}.{BODY}.{BODY}", f"{KEY} {KEY} {KEY}"),
        (f"Authorization: Bearer {BODY}", f"Authorization: Bearer {KEY}"),
        ('DB_PASSWORD="hunter2hunter2" next', f'DB_PASSWORD="{KEY}" next'),
        ("redis://app:s3cret@localhost/0", f"redis://app:{KEY}@localhost/0"),
        ("a\n-----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY-----\nb", f"a\n{KEY}\nb"),
        ("-----BEGIN PRIVATE KEY-----\nMII", KEY),
    ],
)
def test_presets_remove_their_kind(text, left):
    assert Sweep(ALL).text(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112 fails its check, 1703980800007 is a time, and 0.4111111111111111 a fraction",
        "@property, npm i left-pad@1.3.0, user@localhost",
        "token = pwd.getpwnam(a)[1], password: required",
        "sk-learn-is-a-python-library, task-12345678901234567890",
    ],
)
def test_presets_leave_what_only_looks_alike(text):
    assert Sweep(ALL).text(text) == text


@pytest.mark.parametrize(
    "unit", ["a", "a@", "a.", "4111 ", "4", "sk-", "eyJ", "-eyJ", "token=", "://a:", "'"]
)
def test_no_text_makes_a_preset_give_up(unit):
    assert Sweep(ALL).text(unit * (100_000 // len(unit)) + " a@b.example").endswith(MAIL)


def test_overlapping_matches_go_whole_and_count_once():
    sweep = Sweep([redaction.own("one", "abc"), redaction.own("two", "cde"), redaction.own("none", "x*")])
    assert (sweep.text("-abcde-"), sweep.hits) == ("-[removed]-", {"one": 1})


def test_json_keeps_its_shape():
    value = {"a@b.example": [4111111111111111, 7, None, True, {"to": "c@d.example"}]}
    assert Sweep(ALL).json(value) == {MAIL: [CARD, 7, None, True, {"to": MAIL}]}


@given(st.lists(st.sampled_from(["a@b.example", "4111111111111111", "key", "removed", " ", "[", "]", "x"])))
def test_no_neighbour_hides_an_address_and_marks_survive_a_second_sweep(parts):
    rules = [*ALL, redaction.own("words", "key|removed")]
    once = Sweep(rules).text("".join(parts))
    assert "a@b.example" not in once
    assert Sweep(rules).text(once) == once


def test_a_pattern_that_would_never_end_is_given_up():
    with pytest.raises(TooSlow) as slow:
        Sweep([redaction.own("bad", "(a|aa)+$")], quick=True).text("a" * 100 + "!")
    assert slow.value.rule == "bad"
