"""Whatever was stored, and whoever wrote it, the next vendor accepts it."""

import asyncio
import json
from dataclasses import replace
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chatapp.core.http import close_sessions
from chatapp.engine import history
from chatapp.engine.messages import CORRECTION, AssistantMessage, ToolMessage, UserMessage
from chatapp.engine.model import Request, ToolSpec
from tests.providers.vendors import MODELS, NATIVE, Vendors
from tests.providers.wire import collect
from tests.support.model_server import Call, Think

TOOLS = [ToolSpec("f", "Does it.", {"type": "object"})]
SIGNERS = [(vendor, None) for vendor in (*NATIVE, "openrouter")] + [("anthropic", "claude-haiku-4-5")]
SPEAKERS = st.sampled_from(SIGNERS) | st.sampled_from([(vendor, None) for vendor in MODELS])
TEXT = st.sampled_from(["Fine.", "", " \n", "é😀"])
STEPS = st.fixed_dictionaries(
    {
        "speaker": st.none() | SPEAKERS,  # None: the one before.
        "thinks": st.booleans(),
        "text": TEXT,
        "calls": st.lists(st.sampled_from(["f", "functions.made up"]), max_size=2),
        "fate": st.sampled_from(["kept", "kept", "supplied", "cut", "cancelled", "interrupted", "corrected"]),
        "result": st.tuples(st.sampled_from(["success", "failed", "running"]), TEXT),
        "then": st.none() | st.builds(UserMessage, TEXT, steered=st.booleans()),
        "tools": st.booleans(),
    }
)


@pytest.fixture(scope="module")
def server():
    vendors = Vendors()
    yield vendors
    vendors.close()


def stored(result, step):
    """As the engine stores a response. An API caller's history has no memo, and a stopped answer no calls."""
    fate, step_id = step["fate"], uuid4()
    status = fate if fate in ("cancelled", "interrupted") else "complete"
    calls = result.calls if status == "complete" else []
    memo = result.end.memo if fate in ("kept", "cut", "corrected") else ""
    if result.text.strip() or result.thinking:
        said = AssistantMessage(result.text.strip() and result.text, result.thinking, step_id=step_id)
        yield replace(said, status=status, truncated=fate == "cut", memo="" if calls else memo)
    for name, arguments in calls:
        yield ToolMessage(name, json.loads(arguments), *step["result"], step_id=step_id, memo=memo)
        memo = ""
    if fate == "corrected" and not calls:
        yield ToolMessage(CORRECTION, {}, "failed", "Again.", step_id=step_id)


async def converse(vendors, speaker, steps):
    messages = [UserMessage("Hello")]
    try:
        for step in steps:
            speaker = step["speaker"] or speaker
            said = [*[Think("Hm, so.")] * step["thinks"], *filter(None, [step["text"]])]
            vendors.reply(*said, *(Call(name, n=1) for name in step["calls"]))
            sent = history.asking_for_the_rest(history.repair(messages))
            request = Request("Be brief.", sent, TOOLS if step["tools"] else ())
            result = await collect(
                vendors.model(*speaker, thinking="low" * (speaker in SIGNERS)).stream(request)
            )
            assert (result.error, vendors.rejections) == (None, [])
            messages += [*stored(result, step), *filter(None, [step["then"]])]
    finally:
        await close_sessions()


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=60)
@given(SPEAKERS, st.lists(STEPS, min_size=4, max_size=8))
def test_no_vendor_rejects_a_history(server, speaker, steps):
    server.reset()
    asyncio.run(converse(server, speaker, steps))
