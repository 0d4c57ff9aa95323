"""A council ends, whatever its members do. The models are in-process here, to try many councils quickly."""

import asyncio
import json
from dataclasses import dataclass

from hypothesis import given, settings
from hypothesis import strategies as st

from chatapp.engine import ChatAgent, Council, ModelError, Toolless
from chatapp.engine import events as ev
from chatapp.engine.council.review import CORRECTIONS, NEW_ANSWERS
from chatapp.engine.model import Call, Text
from tests.engine.hosting import answer, collect, of

texts = st.sampled_from(["", "a", "b", "c", "d", "e", "f", "g"])
labels = st.sampled_from(["agent1", "agent2", "agent3", "agent4", "nobody", None])
arguments = st.one_of(
    labels.map(lambda label: ("vote", {"agent_id": label})),
    texts.map(lambda text: ("new_answer", {"content": text})),
)
calls = arguments.map(lambda made: Call(made[0], json.dumps(made[1])))
outputs = st.one_of(
    calls,
    texts.map(Text),
    arguments.map(lambda made: Text(json.dumps({"action": made[0], **made[1]}))),
    st.sampled_from([Call("vote", "{"), Call("council_result", "{}"), Call("correction", "{}")]),
    st.sampled_from(["model_error", "timeout", "context_too_long"]),
)
replies = st.one_of(calls.map(lambda call: [call]), st.lists(outputs, max_size=3))
members = st.tuples(texts, st.lists(replies, min_size=1, max_size=6), st.booleans())


@dataclass
class Erratic:
    """Gives its first answer, and then its replies round and round."""

    first: str
    replies: list
    requests: int = 0
    name = "erratic"
    context_tokens = 8000

    async def stream(self, request):
        self.requests += 1
        reply = self.replies[self.requests % len(self.replies)] if self.requests > 1 else [Text(self.first)]
        for output in reply:
            await asyncio.sleep(0)
            if isinstance(output, str):
                raise ModelError("Broken.", output)
            yield output


@settings(max_examples=200)
@given(st.lists(members, min_size=1, max_size=4))
def test_a_council_ends_with_an_answer_if_any_member_gave_one(scripts):
    models = [Erratic(first, replies) for first, replies, _ in scripts]
    seats = [ChatAgent(Toolless(m) if script[2] else m) for m, script in zip(models, scripts, strict=True)]
    events = asyncio.run(collect(Council(models[0], members=seats)))

    if any(model.first for model in models):
        assert (events[-1].error, answer(events).status) == (None, "complete")
        assert answer(events).content
    else:
        assert events[-1].error
    reviews = 1 + NEW_ANSWERS * len(models)
    # A model without tools may be asked twice a step: with a schema, and without.
    assert max(model.requests for model in models) <= 2 + 2 * (reviews + CORRECTIONS)
    nested = [event.event for event in of(ev.FromMember, events)]
    assert len(of(ev.Started, nested)) == len(of(ev.Finished, nested))
    started, ended = (of(kind, events + nested) for kind in (ev.ToolStarted, ev.ToolCompleted))
    assert sorted(event.message.id for event in started) == sorted(event.message.id for event in ended)
