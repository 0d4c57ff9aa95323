"""The published schema of the frames, and frames that do not fit it."""

import io
import json
import re
from pathlib import Path
from uuid import uuid4

import pytest
from django.core.management import call_command
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator, ValidationError

from chatapp.api.frames import VERSION, schema
from chatapp.core import jsontext
from chatapp.core.errors import Invalid
from chatapp.core.text import clean
from chatapp.sockets import parsing
from tests.support import frames
from tests.support.model_server import Call, Gate

DOCS = Path(__file__).parents[2] / "docs"
TEXTS = st.text(st.characters(exclude_categories=()), max_size=8) | st.just(str(uuid4()))
NESTED_NAMES = st.sampled_from(["id", "name", "type", "content", "function", "parameters", "properties"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NESTED_NAMES | TEXTS, inner, max_size=2),
    max_leaves=4,
)


def near(kind):
    """Frames with this request's fields, so that most get past the first check."""
    fields = parsing.BY_TYPE[kind].request.model_fields
    required = {name: TEXTS | VALUES for name, field in fields.items() if field.is_required()}
    optional = st.dictionaries(st.sampled_from(["id", "other", *fields]), TEXTS | VALUES, max_size=2)
    given = {"type": st.just(kind), **required, **({"content": st.just("Hi")} if kind == "send" else {})}
    return st.builds(dict.__or__, st.fixed_dictionaries(given), optional)


FRAMES = st.sampled_from(list(parsing.BY_TYPE)).flatmap(near).map(json.dumps)
DAMAGED = st.builds(
    lambda text, at, noise: text[:at] + noise + text[at + 1 :], FRAMES, st.integers(0, 40), TEXTS
)


def test_the_published_schema_is_current():
    call_command("frameschema", stdout=(printed := io.StringIO()))
    is_current = (DOCS / "frames.schema.json").read_text() == printed.getvalue()
    assert is_current, "Run `chatapp frameschema > docs/frames.schema.json`, and see docs/api-versions.md."
    Draft202012Validator.check_schema(schema())


def test_the_manual_lists_this_version_and_every_type_of_frame():
    assert re.findall(r"(?m)^### Version (\d+)", (DOCS / "api-versions.md").read_text())[0] == str(VERSION)
    manual = (DOCS / "websocket-api.md").read_text()
    kinds = {*frames._by_type("ClientFrame"), *frames._by_type("ServerFrame")}
    assert {kind for kind in kinds if f"`{kind}`" not in manual} == set()


async def test_real_frames_fit_the_whole_schema_and_none_does_with_a_field_changed(api, socket, model):
    model.reply("Let me see.", Call("calculate", expression="6*7"))
    turn = await socket.ask("Go.")
    await socket.ok("subscribe", conversation_id=turn["conversation_id"])
    await socket.until("snapshot")
    await socket.ok("subscribe_list")
    await socket.until("list_snapshot")
    for frame in {each["type"]: each for each in socket.events}.values():
        assert (frames.fits(frame, "ServerFrame"), frames.fits(frame, "ClientFrame")) == (True, False)
        fields = frame.keys() - {"type"}
        wrong = [frame | {"more": 1}, *(frame | {name: 0.5} for name in fields - {"output"})]
        wrong += [{name: frame[name] for name in frame if name != lacking} for lacking in fields]
        for each in wrong:
            with pytest.raises(ValidationError):
                frames.received(json.dumps(each))


@pytest.mark.parametrize(
    "frame",
    [
        {"type": "dance"},
        {"type": "subscribe"},
        {"type": "subscribe", "conversation_id": "x", "after": -1},
        {"type": "send", "text": "Hi"},
        {"type": "send", "attachments": [7]},
        {"type": "ping", "id": []},
    ],
)
def test_the_schema_refuses_requests_that_the_server_would(frame):
    assert not frames.fits(frame, "ClientFrame")


@settings(max_examples=250)
@given(FRAMES | DAMAGED | VALUES.map(json.dumps))
def test_the_parser_gives_a_request_or_an_error_that_names_a_field(text):
    try:
        frame = jsontext.parse_object(text)
    except Invalid as error:
        refusal, fields = error.message, ["Not valid JSON", "Expected a JSON object"]
    else:
        try:
            parsing.echo(frame)
            assert type(parsing.parse(frame)) is parsing.BY_TYPE[frame["type"]].request
            return
        except Invalid as error:
            known = parsing.BY_TYPE.get(str(frame.get("type")))
            refusal = error.message
            fields = ["type", *frame, *(known.request.model_fields if known else ())]
            if refusal.endswith(": there is no such field."):  # Perhaps of a tool's definition.
                return
    assert refusal.startswith(tuple(fields))
    assert refusal == clean(refusal)


async def test_no_frame_is_a_fault_of_the_servers_or_harms_a_subscription(api, socket, model):
    drawn = []

    @settings(max_examples=150, phases=[Phase.generate])
    @given(FRAMES | DAMAGED.map(clean) | st.binary(max_size=4))
    def draw(data):
        drawn.append(data)

    draw()
    model.reply("Before", gate := Gate(), " and after.")
    receipt = await socket.send("Go.")
    await socket.until_text("Before")
    for data in drawn:
        await socket.send_raw(data)
        while (reply := await socket.frame())["type"] not in ("ok", "error"):
            pass
        assert reply.get("code") in (None, "invalid", "not_found", "too_large"), data
        if reply["type"] == "ok":
            frames.exchanged(jsontext.parse(data), reply)
    gate.open()
    assert (await socket.finished(receipt))["status"] == "completed"
    seqs = [
        each["seq"] for each in socket.events if each.get("conversation_id") == receipt["conversation_id"]
    ]
    assert seqs == list(range(1, len(seqs) + 1))
