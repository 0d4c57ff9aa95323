from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from chatapp.engine.model import Call, End, ModelError, Text, Thinking
from chatapp.providers.openai import Endpoint, errors
from chatapp.providers.openai.assembly import Assembly
from chatapp.providers.openai.sse import ChunkReader
from chatapp.providers.openai.think_tags import ThinkSplitter
from tests.providers.wire import DONE, delta, event

ENDPOINT = Endpoint("http://model.invalid/v1")
CUTS = st.lists(st.integers(0, 10_000), max_size=30)
KEYS = st.sampled_from(
    [
        *("choices", "delta", "message", "content", "reasoning", "thinking", "text", "type", "tool_calls"),
        *("index", "id", "function", "name", "arguments", "finish_reason", "usage", "prompt_tokens"),
        *("error", "code", "detail", "msg", "loc", "completion_tokens", "total_tokens"),
        *("reasoning_details", "reasoning.text", "signature", "extra_content", "google"),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=4,
)
OBJECTS = st.dictionaries(KEYS, VALUES, max_size=4)
SCRAPS = st.sampled_from([DONE, b"data: ", b"event: error\n", b"error: ", b"\r", b"\n", b"\r\n", b"{", b"}"])
GARBAGE = st.one_of(
    SCRAPS,
    st.just(delta("Hi")),
    st.binary(max_size=8),
    OBJECTS.map(event),
    OBJECTS.map(lambda choice: event({"choices": [choice]})),
    OBJECTS.map(lambda fields: delta(**fields)),
    OBJECTS.map(lambda detail: delta(reasoning_details=[{"type": "reasoning.text", **detail}] * 2)),
    st.tuples(OBJECTS, OBJECTS).map(lambda pair: delta(tool_calls=[{**pair[0], "function": pair[1]}])),
)


def cut(whole, cuts):
    points = sorted({0, len(whole), *(point % (len(whole) + 1) for point in cuts)})
    return [whole[start:end] for start, end in pairwise(points)]


def read(blocks):
    reader, assembly, outputs = ChunkReader(), Assembly(), []
    try:
        for block in [*blocks, None]:
            if not reader.done:
                outputs.extend(assembly.add(reader.feed(block) if block else reader.close()))
        return [*outputs, *assembly.held_text(), *assembly.ending(done=reader.done)]
    except errors.Reported as error:
        return [*outputs, errors.reported(ENDPOINT, error, answering=True).message]
    except ModelError as error:
        return [*outputs, error.message]


def joined(outputs, kind):
    return "".join(output.text for output in outputs if isinstance(output, kind))


def test_text_that_arrives_together_is_one_piece_and_outlives_a_broken_event_after_it():
    text = b"".join(b'data: {"choices":[{"delta":{"content":"%d"}}]}\n\n' % n for n in range(4))
    *pieces, error = read([text + b"data: broken\n\n"])
    assert pieces == [Text("0"), Text("123")]
    assert "not a JSON object" in error


def test_a_stream_read_byte_by_byte_is_intact():
    body = 'data: {"choices":\r\ndata: [{"delta":{"content":"é😀\u2028"}}]}\r\n\r\n'.encode() + DONE
    assert read(cut(body, range(len(body)))) == [Text("é😀\u2028"), End()]


@given(st.lists(GARBAGE, max_size=6).map(b"".join), CUTS)
def test_any_bytes_cut_anywhere_give_the_same_outputs_or_the_same_error(body, cuts):
    assert repr(read(cut(body, cuts))) == repr(read(cut(body, [])))


@given(st.text(), st.text(), CUTS)
def test_text_and_arguments_survive_any_cut_in_utf16(text, arguments, cuts):
    def pieces(whole):
        units = memoryview(whole.encode("utf-16-le")).cast("H")
        return ["".join(map(chr, part)) for part in cut(units, cuts)]

    chunks = [delta(part) for part in pieces(f"😀{text}")]
    chunks += [delta(tool_calls=[{"function": {"name": "f"}}])]
    chunks += [delta(tool_calls=[{"function": {"arguments": part}}]) for part in pieces(f'"😀{arguments}')]
    outputs = read([*chunks, DONE])
    assert joined(outputs, Text) == f"😀{text}"
    assert outputs[-2] == Call("f", f'"😀{arguments}')


@given(st.lists(st.sampled_from(["<think>", "</think>", "<", "</", "\n", " ", "a"])).map("".join), CUTS)
def test_think_tags_split_the_same_however_the_text_is_cut(text, cuts):
    def split(pieces):
        splitter = ThinkSplitter()
        outputs = [*(output for piece in pieces for output in splitter.feed(piece)), *splitter.close()]
        return joined(outputs, Thinking), joined(outputs, Text)

    assert split(cut(text, cuts)) == split([text])


@given(st.integers(300, 599), OBJECTS.map(lambda report: event(report)[6:]) | st.binary(), st.text())
def test_any_refusal_becomes_a_short_message(status, body, retry_after):
    error = errors.refused(ENDPOINT, status, {"Retry-After": retry_after}, body)
    assert 0 < len(error.message.encode().decode()) < 500
