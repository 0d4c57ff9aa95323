"""What a response's bytes come to, in all the forms that servers send."""

import json

import pytest

from chatapp.core import limits
from chatapp.engine.model import End, Text, Usage
from chatapp.providers.openai import sse
from tests.providers.wire import DONE, HEAD, LAST, delta, event, framed, response

HI = b'{"choices":[{"delta":{"content":"Hi"}}]}'


@pytest.mark.parametrize(
    "body",
    [
        b"data: %s\r\n\r\ndata: [DONE]\r\n\r\n",
        b"data: %s\r\rdata: [DONE]\r\r",
        b"data:%s\n\ndata:[DONE]\n\n",
        b"data: %s\ndata: [DONE]",
        b"\xef\xbb\xbfdata: %s\n\n" + DONE,
        b": keep-alive\n\nid: 1\nretry: 5\nevent: message\ndata: %s\n\n:\n\n" + DONE,
        b"event: ping\ndata: 12:00\n\ndata:\n\ndata: null\n\ndata: {}\n\ndata: %s\n\n" + DONE,
        b'data: {"choices":[]}\n\ndata: {"choices":null,"error":null}\n\ndata: %s\n\n' + DONE,
        b"data: %s\n\n" + DONE + b"data: broken\n\n",
        b"%s\n" + DONE,
    ],
)
async def test_every_framing_is_read(wire, body):
    result = await wire.play(body % HI)
    assert (result.text, result.end) == ("Hi", End())


async def test_an_event_may_span_several_data_lines(wire):
    result = await wire.play(b'data: {"choices":\r\ndata: [{"delta":{"content":"Hi"}}]}\r\n\r\n', DONE)
    assert result.text == "Hi"


async def test_a_finish_reason_ends_a_stream_that_has_no_done(wire):
    assert (await wire.play(delta("Hi", finish="stop"))).end == End("stop")


@pytest.mark.parametrize("reason", ["length", "model_length"])
async def test_an_answer_cut_short_says_so(wire, reason):
    assert (await wire.play(delta("Hi", finish=reason), DONE)).end == End("length")


async def test_only_the_first_of_several_answers_is_read(wire):
    other = event({"choices": [{"index": 1, "delta": {"content": "No"}}]})
    assert (await wire.play(other, delta("Yes"), DONE)).text == "Yes"


async def test_whatever_rides_along_with_text_is_read(wire):
    usage = {"prompt_tokens": 3, "completion_tokens": 4}
    result = await wire.play(
        delta("a"),
        delta("b", reasoning="Hm."),
        delta("c", tool_calls=[piece(0, "x", "f", A)]),
        event({"choices": [{"delta": {"content": "d"}}], "usage": usage}),
        event({"choices": [{"index": 1, "delta": {"content": "other"}}]}),
        delta("e", finish="length"),
    )
    assert (result.text, result.thinking, result.calls) == ("abcde", "Hm.", [("f", A)])
    assert result.end == End("length", Usage(3, 4))


async def test_a_refusal_is_the_answer(wire):
    assert (await wire.play(delta(refusal="I cannot."), DONE)).text == "I cannot."


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([(7, 1), (7, 2)], Usage(7, 2)),
        ([(7, 2), (0, 0)], Usage(7, 2)),
        ([], None),
        ([(-1, 5), (2**40, 1)], None),
    ],
)
async def test_the_last_real_usage_counts(wire, counts, expected):
    usage = [event({"choices": [], "usage": {"prompt_tokens": a, "completion_tokens": b}}) for a, b in counts]
    result = await wire.play(delta("Hi", finish="stop"), *usage, event({"usage": None}), DONE)
    assert result.end == End("stop", expected)


@pytest.mark.parametrize(
    "chunks",
    [
        [delta(reasoning="Hm."), delta("Hi")],
        [delta(reasoning_content="Hm."), delta("Hi")],
        [delta("Hi", reasoning="Hm.", reasoning_content="Hm.")],
        [
            delta([{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]),
            delta([{"text": "Hi"}]),
        ],
        [delta([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Hi"}])],
        [delta("<think>Hm.</think>Hi")],
        [delta(character) for character in "\n<think>\nHm.</think>\n\nHi"],
    ],
)
async def test_thinking_is_kept_apart_from_text(wire, chunks):
    result = await wire.play(*chunks, DONE)
    assert (result.thinking, result.text) == ("Hm.", "Hi")


@pytest.mark.parametrize("text", ["Use <think> and </think>.", "<thin", "<thinker>", "  indented", " " * 200])
async def test_text_that_only_resembles_thinking_is_intact(wire, text):
    result = await wire.play(*map(delta, text), DONE)
    assert (result.thinking, result.text) == ("", text)


async def test_thinking_that_is_never_closed_is_kept(wire):
    result = await wire.play(delta("<think>a < b </thi", finish="length"))
    assert (result.thinking, result.text) == ("a < b </thi", "")


async def test_a_surrogate_pair_split_across_chunks_is_joined(wire):
    first, second = "\ud83d", "\ude00"
    result = await wire.play(
        delta(reasoning=first),
        delta(reasoning=second),
        delta("a" + first),
        delta(second + first),
        calls(piece(0, "a", "f", first)),
        calls(piece(0, arguments=second)),
        DONE,
    )
    assert (result.thinking, result.text, result.calls) == ("😀", "a😀" + first, [("f", "😀")])


async def test_raw_separators_and_bad_bytes_do_not_break_a_line(wire):
    line = b"data: " + HI.replace(b"Hi", "a\u2028\x85\x0c\t".encode() + b"\xff") + b"\n\n"
    assert (await wire.play(line, DONE)).text == "a\u2028\x85\x0c\t\ufffd"


async def test_a_line_of_a_megabyte_is_intact(wire):
    assert (await wire.play(delta("x" * 2**20), DONE)).text == "x" * 2**20


@pytest.mark.parametrize("body", [b"data: " + b"x" * 2**21, b"data: xxxxxxxx\n" * 999, b"{\n" * 999], ids=len)
async def test_an_endless_piece_is_refused(wire, monkeypatch, body):
    monkeypatch.setattr(sse, "EVENT_BYTES", 1000)
    assert "in one piece" in (await wire.answer(HEAD + framed(body))).error.message


@pytest.mark.parametrize("indent", [None, 2])
async def test_a_whole_completion_in_place_of_a_stream_is_read(wire, indent):
    call = {"function": {"name": "f", "arguments": ""}}
    completion = {
        "choices": [{"message": {"content": "<think>Hm.</think>Hi", "tool_calls": [call, call]}}],
        "usage": {"prompt_tokens": 3, "completion_tokens": 4},
    }
    result = await wire.answer(response(200, json.dumps(completion, indent=indent)))
    assert (result.thinking, result.text, result.calls) == ("Hm.", "Hi", [("f", ""), ("f", "")])
    assert result.end == End(None, Usage(3, 4))


async def test_text_is_passed_on_before_the_stream_ends(wire):
    wire.steps = [HEAD + framed(delta("Hi"))]
    stream = wire.stream()
    assert await anext(stream) == Text("Hi")
    await stream.aclose()


def piece(index=None, id=None, name=None, arguments=None):
    return {"index": index, "id": id, "function": {"name": name, "arguments": arguments}}


def calls(*pieces):
    return delta(tool_calls=pieces)


A, B = '{"a":1}', '{"b":2}'
CALLS = {
    "interleaved": (
        [(0, "x", "f", '{"a"'), (1, "y", "g", '{"b"'), (0, None, None, ":1}"), (1, None, None, ":2}")],
        [("f", A), ("g", B)],
    ),
    "no index": (
        [(None, "x", "f", '{"a"'), (None, None, None, ":1}"), (None, "y", "f", B)],
        [("f", A), ("f", B)],
    ),
    "no index, interleaved by id": (
        [(None, "x", "f", '{"a"'), (None, "y", "g", B), (None, "x", None, ":1}")],
        [("f", A), ("g", B)],
    ),
    "neither index nor id": (
        [(None, None, "f", A), (None, None, "f", ""), (None, None, None, B)],
        [("f", A), ("f", B)],
    ),
    "an empty id and name": ([(0, "x", "f", ""), (0, "", "", A), (0, "", None, "")], [("f", A)]),
    "an id that changes": ([(0, "x", "f", ""), (0, "y", None, '{"a"'), (0, "z", None, ":1}")], [("f", A)]),
    "an id that changes, the name repeated": (
        [(0, "w", "f", ""), (0, "x", "f", '{"a":'), (0, "y", "f", B), (0, "z", "f", "}")],
        [("f", '{"a":{"b":2}}')],
    ),
    "id and name repeated": ([(0, "x", "f", '{"a"'), (0, "x", "f", ":1}"), (0, "x", "f", "")], [("f", A)]),
    "braces and quotes in a string": (
        [(0, None, "f", '{"a":"\\'), (0, None, "f", '"}'), (0, None, "f", '{\\\\"}'), (0, None, "f", B)],
        [("f", '{"a":"\\"}{\\\\"}'), ("f", B)],
    ),
    "two at index 0": ([(0, "x", "f", A), (0, "y", "f", A)], [("f", A), ("f", A)]),
    "two at index 0 with one id": ([(0, "x", "f", A), (0, "x", "f", B)], [("f", A), ("f", B)]),
    "two at index 0 with no arguments": ([(0, "x", "f", ""), (0, "y", "f", "")], [("f", ""), ("f", "")]),
    "two indexes with one id": ([(0, "x", "f", A), (1, "x", "f", A)], [("f", A), ("f", A)]),
    "a first index that is not 0": ([(3, "x", "f", '{"a"'), (3, None, None, ":1}")], [("f", A)]),
    "an index that counts pieces": ([(0, "x", "f", '{"a"'), (1, None, None, ":1}")], [("f", A)]),
    "a name in pieces": ([(0, "x", "read", None), (0, None, "_file", A)], [("read_file", A)]),
    "a name after the arguments": ([(0, "x", None, A), (0, None, "f", None)], [("f", A)]),
    "sent again whole": ([(0, "x", "f", '{"a"'), (0, None, None, ":1}"), (0, "x", "f", A)], [("f", A)]),
    "a placeholder first": ([(0, "x", "f", "{}"), (0, None, None, A)], [("f", A)]),
    "arguments cut off": ([(0, "x", "f", '{"a":')], [("f", '{"a":')]),
    "arguments as an object": ([(0, "x", "f", {"a": "é"})], [("f", '{"a": "é"}')]),
    "an empty piece": ([(0, "", "", "")], []),
}


@pytest.mark.parametrize(("pieces", "expected"), CALLS.values(), ids=CALLS)
async def test_pieces_become_the_calls_that_were_meant(wire, pieces, expected):
    result = await wire.play(*(calls(piece(*fields)) for fields in pieces), delta(finish="stop"), DONE)
    assert (result.calls, result.end) == (expected, End("stop"))


async def test_calls_and_arguments_at_the_limits_are_read(wire):
    many = [piece(index, name="f") for index in range(limits.TOOL_CALLS_PER_ROUND)]
    arguments = "x" * limits.TOOL_ARGUMENT_CHARS
    result = await wire.play(calls(*many), calls(piece(0, arguments=arguments)), DONE)
    assert result.calls == [("f", arguments)] + [("f", "")] * (len(many) - 1)


@pytest.mark.parametrize(
    ("pieces", "cause"),
    [
        ([piece(index, name="f") for index in range(limits.TOOL_CALLS_PER_ROUND + 1)], "more than 128"),
        ([piece(0, "x", "f", "x" * limits.TOOL_ARGUMENT_CHARS), piece(0, arguments="x")], "1,000,000"),
        ([piece(0, "x", "f" * (limits.NAME_CHARS + 1))], "name of over"),
        ([piece(0, "x", None, A)], "without naming"),
    ],
)
async def test_calls_that_cannot_be_run_are_refused(wire, pieces, cause):
    assert cause in (await wire.play(calls(*pieces), DONE)).error.message


async def test_no_call_comes_from_a_stream_that_broke_off(wire):
    result = await wire.answer(HEAD + framed(calls(piece(0, "x", "f", A))) + LAST)
    assert (result.calls, result.error.code) == ([], "model_error")
