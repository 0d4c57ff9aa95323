"""A vendor's stream, damaged in any way, gives a result or a typed error."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chatapp.core.http import close_sessions
from chatapp.providers.native import NativeModel
from chatapp.providers.openai import Endpoint
from tests.providers.test_openai_properties import CUTS, VALUES, cut
from tests.providers.vendors import MODELS, NATIVE, anthropic, gemini, responses
from tests.providers.wire import HEAD, HELLO, LAST, WireServer, collect, framed
from tests.support.model_server import Call, Think

FORMATS = dict(zip(NATIVE, [anthropic, gemini, responses], strict=True))
STEPS = [Think("Hm."), "Hé😀\u2028", Call("f", n=1)]


def events(vendor):
    return json.loads(json.dumps(list(FORMATS[vendor].events(vendor, {"model": MODELS[vendor]}, STEPS))))


def places(value):
    """Each (container, key) at any depth."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def framed_as_event(value):
    name = f"event: {value['type']}\n" if isinstance(value, dict) and "type" in value else ""
    return f"{name}data: {json.dumps(value, ensure_ascii=False)}\n\n"


async def read(vendor, stream, cuts=()):
    body = "".join(map(framed_as_event, stream))
    wire = WireServer()
    await wire.listen()
    wire.steps = [HEAD + framed(*cut(body.encode(), cuts)) + LAST]
    endpoint = Endpoint(wire.url, allow_private=True, vendor=vendor)
    try:
        return await collect(NativeModel(endpoint, MODELS[vendor]).stream(HELLO))
    finally:
        await close_sessions()
        await wire.close()


@settings(max_examples=15)
@given(st.sampled_from(NATIVE), CUTS)
def test_a_stream_cut_anywhere_is_intact(vendor, cuts):
    result = asyncio.run(read(vendor, events(vendor), cuts))
    assert (result.thinking, result.text, len(result.calls)) == ("Hm.", STEPS[1], 1)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=150)
@given(st.sampled_from(NATIVE), st.lists(st.tuples(st.integers(0, 999), VALUES), min_size=1, max_size=3))
def test_any_value_in_any_place_gives_a_result_or_a_typed_error(vendor, changes):
    stream = events(vendor)
    for number, value in changes:
        found = list(places(stream))
        container, key = found[number % len(found)]
        container[key] = value
    result = asyncio.run(read(vendor, stream))
    assert all(isinstance(text, str) for call in result.calls for text in call)
    assert result.end or 0 < len(result.error.message) < 500


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("vendor", NATIVE)
async def test_a_number_in_place_of_text_is_a_typed_error(vendor):
    stream = events(vendor)
    for container, key in places(stream):
        if isinstance(text := container[key], str) and text and text in STEPS[1]:
            container[key] = 1
    result = await read(vendor, stream)
    assert "no answer in its vendor's format" in result.error.message
