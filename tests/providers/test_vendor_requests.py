"""Each vendor, against a server that rejects what that vendor rejects."""

import json
from dataclasses import replace

import pytest

from chatapp.engine.messages import Attachment, Image, ToolMessage, UserMessage
from chatapp.engine.model import Parameters, Reply, Request, ToolSpec, Usage
from chatapp.providers.vendors import VENDORS
from tests.providers.vendors import MODELS, NATIVE
from tests.providers.vendors.rules import sign
from tests.providers.wire import HELLO, collect
from tests.support.model_server import Call, Refuse, Think

TOOL = ToolSpec(
    "calculate", "Does sums.", {"type": "object", "properties": {"expression": {"type": "string"}}}
)
ASKING = Request("Be brief.", [UserMessage("6*7?")], [TOOL])
SUM = Call("calculate", expression="6*7")
SAMPLING = {
    "top_p": 0.5,
    "stop": ["END", "\n"],
    "seed": 2**40,
    "presence_penalty": 1,
    "frequency_penalty": 1,
    "reasoning_effort": "low",
    "parallel_tool_calls": False,
}
HAIKU = "claude-haiku-4-5"

# pytest undoes the adapter's own filter for what pydantic-ai says of the settings that it leaves out.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def replied(result):
    calls = tuple(ToolMessage(name, json.loads(text), "success", "42") for name, text in result.calls)
    return Reply(result.text, result.thinking, calls, result.end.memo)


async def sent(vendors, model, request=HELLO):
    result = await collect(model.stream(request))
    assert result.error is None, result.error
    return vendors.requests[-1]


async def after_a_call(vendors, model, *steps):
    vendors.reply(*steps or (Think("Let me see."), "Checking.", SUM, SUM))
    return replace(ASKING, history=[*ASKING.history, replied(await collect(model.stream(ASKING)))])


def test_every_preset_has_a_server():
    assert set(VENDORS) == {"", *MODELS}


@pytest.mark.parametrize("vendor", MODELS)
async def test_thinking_text_calls_and_usage_arrive(vendors, vendor):
    vendors.reply(Think("Let me see."), "Checking", " now.", SUM, Call("current_time"))
    result = await collect(vendors.model(vendor).stream(ASKING))
    assert (result.error, result.thinking, result.text) == (None, "Let me see.", "Checking now.")
    calls = [(name, json.loads(arguments)) for name, arguments in result.calls]
    assert calls == [("calculate", {"expression": "6*7"}), ("current_time", {})]
    assert result.end.usage == Usage(10, 5), "cached tokens are input, and thinking is output"
    assert "Be brief." in json.dumps(vendors.requests)


@pytest.mark.parametrize("vendor", ["anthropic", "openrouter", "gemini", "openai_responses"])
async def test_signed_thinking_goes_back_to_its_maker_alone(vendors, vendor):
    request = await after_a_call(vendors, vendors.model(vendor))
    signature = sign(vendor, "" if vendor == "gemini" else "Let me see.")
    if vendor == "openai_responses":
        signature = sign(vendor, json.loads(request.history[1].memo.split(" ", 1)[1])[0]["id"])

    def holds_it(body):
        return signature.replace("+", "-").replace("/", "_") in json.dumps(body).translate({43: "-", 47: "_"})

    assert holds_it(await sent(vendors, vendors.model(vendor), request))
    others = [vendors.model(other) for other in MODELS if other != vendor]
    for model in [*others, vendors.model(vendor, f"{MODELS[vendor]}-next")]:
        body = await sent(vendors, model, request)
        assert not holds_it(body)
        assert "Let me see." not in json.dumps(body)
    assert vendors.rejections == []


async def test_deepseek_gets_its_own_thinking_back_with_every_answer(vendors):
    model = vendors.model("deepseek")
    request = await after_a_call(vendors, model, Think("Hm."), "Hello.")
    history = [*request.history, UserMessage("And?"), Reply("Stopped", "Theirs."), UserMessage("Go on.")]
    messages = (await sent(vendors, model, replace(request, history=history)))["messages"]
    assert [m["reasoning_content"] for m in messages if m["role"] == "assistant"] == ["Hm.", ""]


@pytest.mark.parametrize("vendor", ["anthropic", "gemini", "openai_responses", "openrouter"])
async def test_a_signature_that_is_no_longer_good_is_left_out(vendors, vendor):
    request = await after_a_call(vendors, model := vendors.model(vendor))
    words = "The encrypted content is invalid." if vendor == "openai_responses" else "Invalid `signature`."
    vendors.reply(Refuse(400, json.dumps({"error": {"code": 400, "message": words}})))
    assert "Let me see." not in json.dumps(await sent(vendors, model, request))
    assert (len(vendors.requests), vendors.rejections) == (3, [])


@pytest.mark.parametrize("vendor", MODELS)
async def test_every_parameter_is_translated_or_left_out(vendors, vendor):
    await sent(vendors, vendors.model(vendor), replace(ASKING, parameters=Parameters(1.9, 5, {}, SAMPLING)))
    learnt = vendor in ("azure", "groq", "xai")  # There a model's name does not tell what it takes.
    assert bool(vendors.rejections) == learnt, vendors.rejections


@pytest.mark.parametrize(
    ("vendor", "name", "expected"),
    [
        ("anthropic", HAIKU, {"max_tokens": 99, "stop_sequences": ["END"]}),
        ("openai_responses", "gpt-4.1", {"temperature": 1.9, "top_p": 0.5, "max_output_tokens": 99}),
        ("mistral", None, {"temperature": 1.5, "random_seed": 2**40, "max_tokens": 99}),
        ("openai", None, {"max_completion_tokens": 99, "seed": 2**40, "reasoning_effort": "low"}),
        ("xai", None, {"temperature": 1.9, "top_p": 0.5, "reasoning_effort": "low"}),
        ("ollama", None, {"temperature": 1.9, **SAMPLING}),
    ],
)
async def test_what_a_model_takes_is_sent(vendors, vendor, name, expected):
    request = replace(ASKING, parameters=Parameters(1.9, 99, {}, SAMPLING))
    assert expected.items() <= (await sent(vendors, vendors.model(vendor, name), request)).items()


@pytest.mark.parametrize(
    ("vendor", "name", "effort", "expected"),
    [
        ("anthropic", HAIKU, "low", '"type": "enabled", "budget_tokens": 2048'),
        ("anthropic", None, "high", '"type": "adaptive", "display": "summarized"'),
        ("anthropic", None, "high", '"effort": "high"'),
        ("anthropic", "claude-opus-5-5", "", '"display": "summarized"'),
        ("anthropic", "claude-opus-5-5", "none", '"stream": true'),
        ("gemini", "gemini-2.5-flash", "low", 'udget": 2048'),
        ("gemini", "gemini-2.5-pro", "none", 'udget": 128'),
        ("gemini", None, "high", 'evel": "HIGH"'),
        ("gemini", None, "", 'houghts": true'),
        ("openai_responses", None, "high", '"effort": "high"'),
        ("openai_responses", None, "", '"summary": "auto"'),
        ("openai_responses", "gpt-4.1", "high", '"store": false'),
        ("openrouter", None, "medium", '"reasoning": {"effort": "medium"}'),
        ("deepseek", None, "none", '"thinking": {"type": "disabled"}'),
        ("mistral", None, "low", '"reasoning_effort": "high"'),
        ("llamacpp", None, "none", '"enable_thinking": false'),
    ],
)
async def test_thinking_is_asked_for_as_each_generation_wants(vendors, vendor, name, effort, expected):
    assert expected in json.dumps(await sent(vendors, vendors.model(vendor, name, thinking=effort)))
    assert vendors.rejections == []


@pytest.mark.parametrize(("max_tokens", "budget"), [(None, 16384), (4000, 2000), (1000, None)])
async def test_a_thinking_budget_leaves_room_to_answer(vendors, max_tokens, budget):
    request = replace(HELLO, parameters=Parameters(0.2, max_tokens))
    body = await sent(vendors, vendors.model("anthropic", HAIKU, thinking="high"), request)
    assert (body.get("thinking", {}).get("budget_tokens"), vendors.rejections) == (budget, [])


async def test_budgeted_thinking_goes_on_through_its_own_tools_but_not_through_anothers(vendors):
    model = vendors.model("anthropic", HAIKU, thinking="low")
    assert "thinking" in await sent(vendors, model, await after_a_call(vendors, model))
    assert "thinking" not in await sent(vendors, model, await after_a_call(vendors, vendors.model("gemini")))
    assert vendors.rejections == []


@pytest.mark.parametrize(("vendor", "name"), [*((vendor, None) for vendor in MODELS), ("anthropic", HAIKU)])
async def test_a_call_can_be_required(vendors, vendor, name):
    model = vendors.model(vendor, name, thinking="high")
    body = await sent(vendors, model, replace(ASKING, must_call=True))
    gemini = {"functionCallingConfig": {"mode": "ANY"}}
    assert body.get("tool_choice") in ("required", {"type": "any"}) or body["toolConfig"] == gemini


async def test_a_model_that_cannot_be_forced_is_only_offered_the_tools(vendors):
    body = await sent(vendors, vendors.model("anthropic", "claude-opus-5-5"), replace(ASKING, must_call=True))
    assert (body["tool_choice"], vendors.rejections) == ({"type": "auto"}, [])


async def test_claude_is_told_of_the_tools_that_it_may_no_longer_call(vendors):
    request = await after_a_call(vendors, model := vendors.model("anthropic"))
    body = await sent(vendors, model, replace(request, tools=()))
    assert ([tool["name"] for tool in body["tools"]], body["tool_choice"]) == (
        ["calculate"],
        {"type": "none"},
    )


@pytest.mark.parametrize("vendor", NATIVE)
async def test_a_tool_may_have_any_schema(vendors, vendor):
    either = {"anyOf": [{"required": ["a"]}, {"required": ["b"]}], "properties": {"a": {"$ref": "#/$defs/A"}}}
    tools = [ToolSpec("bare", "", {}), ToolSpec("either", "", either | {"$defs": {"A": {"type": "string"}}})]
    body = await sent(vendors, vendors.model(vendor), replace(HELLO, tools=tools))
    assert "either" in json.dumps(body["tools"])


@pytest.mark.parametrize("vendor", MODELS)
async def test_a_schema_constrains_the_answer(vendors, vendor):
    schema = {"type": "object", "properties": {"verdict": {"type": "string"}}, "required": ["verdict"]}
    body = await sent(vendors, vendors.model(vendor), replace(HELLO, schema=schema))
    assert ("json_object" if vendor == "deepseek" else "verdict") in json.dumps(body)


@pytest.mark.parametrize("vendor", [*NATIVE, "mistral"])
@pytest.mark.parametrize("sees", [True, False])
async def test_an_image_is_sent_to_a_model_that_sees(vendors, vendor, sees):
    picture = Attachment(name="a.png", type="image", image=Image("image/png", "QUJDREVG"))
    request = Request("", [UserMessage("What is it?", attachments=(picture,))])
    body = json.dumps(await sent(vendors, vendors.model(vendor, sees=sees), request))
    assert ("QUJDREVG" in body, "cannot see images" in body) == (sees, not sees)


@pytest.mark.parametrize("vendor", ["anthropic", "openrouter"])
async def test_claude_is_asked_to_cache_a_prompt_that_stays_the_same(vendors, vendor):
    request = await after_a_call(vendors, model := vendors.model(vendor))
    first, second = await sent(vendors, model, request), await sent(vendors, model, request)
    assert (first["cache_control"]["type"], first) == ("ephemeral", second)


async def test_params_are_laid_over_the_request_and_keep_their_meaning(vendors):
    extra = {"generationConfig": {"topK": 3}, "top_p": 0.5, "stream_options": None, "contents": []}
    body = await sent(
        vendors, vendors.model("gemini"), replace(HELLO, parameters=Parameters(0.2, extra=extra))
    )
    assert {"topK": 3, "topP": 0.5, "temperature": 0.2}.items() <= body["generationConfig"].items()


@pytest.mark.parametrize("vendor", ["anthropic", "openai"])
async def test_a_refusal_of_params_is_shown(vendors, vendor):
    request = replace(HELLO, parameters=Parameters(extra={"mood": "calm"}))
    assert "mood" in (await collect(vendors.model(vendor).stream(request))).error.message


@pytest.mark.parametrize(
    ("vendor", "refusal", "expected"),
    [
        (
            "ollama",
            "'max_tokens' is not supported. Use 'max_completion_tokens'.",
            '"max_completion_tokens": 99',
        ),
        ("ollama", "Function tools with reasoning_effort are not supported. Use /v1/responses.", '"none"'),
        (
            "openai_responses",
            "Your organization must be verified to generate reasoning summaries.",
            "gpt-5.5",
        ),
    ],
)
async def test_a_refusal_that_says_what_to_change_is_heeded(vendors, vendor, refusal, expected):
    vendors.reply(Refuse(400, json.dumps({"error": {"message": refusal}})))
    body = await sent(vendors, vendors.model(vendor), replace(ASKING, parameters=Parameters(max_tokens=99)))
    assert expected in json.dumps(body)
    assert "summary" not in json.dumps(body)


async def test_corrections_that_lead_in_a_circle_end_with_the_first_refusal(vendors):
    def refuse(body):
        tools = "Function tools with reasoning_effort are not supported. Use /v1/responses."
        return [
            Refuse(400, "Unsupported value: 'reasoning_effort'." if "reasoning_effort" in body else tools)
        ]

    vendors.respond = refuse
    result = await collect(vendors.model("openai").stream(ASKING))
    assert ("/v1/responses" in result.error.message, len(vendors.requests)) == (True, 2)


@pytest.mark.parametrize("vendor", NATIVE)
async def test_an_object_with_free_keys_is_not_constrained_to_be_empty(vendors, vendor):
    schema = {"type": "object", "properties": {"counts": {"type": "object"}}}
    assert "counts" not in json.dumps(
        await sent(vendors, vendors.model(vendor), replace(HELLO, schema=schema))
    )


async def test_geminis_compatible_api_gets_its_signature_back_on_the_first_call(vendors):
    signed = {"google": {"thought_signature": "c2lnbmVk"}}
    call = {"function": {"name": "calculate", "arguments": "{}"}, "extra_content": signed}
    model = vendors.model("ollama")  # Any server may pass Gemini's chunks on.
    request = await after_a_call(vendors, model, {"choices": [{"delta": {"tool_calls": [call]}}]}, SUM)
    calls = (await sent(vendors, model, request))["messages"][2]["tool_calls"]
    assert [call.get("extra_content") for call in calls] == [signed, None]


@pytest.mark.parametrize("vendor", ["anthropic", "openrouter"])
@pytest.mark.parametrize("damage", ["{", "7", '[{"kind": "call"}]', '{"details": 1}'])
async def test_a_damaged_memo_is_ignored(vendors, vendor, damage):
    request = await after_a_call(vendors, model := vendors.model(vendor))
    question, reply = request.history
    damaged = replace(reply, memo=f"{reply.memo.split()[0]} {damage}")
    assert "signature" not in json.dumps(
        await sent(vendors, model, replace(request, history=[question, damaged]))
    )
