"""The body of a request for a completion, as the prompt of a run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError

from chatapp.api import context
from chatapp.api.completions import messages
from chatapp.api.completions.messages import Lenient
from chatapp.core import jsontext, limits
from chatapp.core.errors import Invalid, TooLarge
from chatapp.core.text import shorten
from chatapp.core.validation import describe
from chatapp.engine import Parameters, schemas
from chatapp.engine.model import ToolSpec
from chatapp.engine.wishes import Wishes
from chatapp.runs import client_tools
from chatapp.runs.supplied.asking import Prompt

MESSAGES = 5_000
_SAMPLING = "top_p", "stop", "seed", "presence_penalty", "frequency_penalty", "reasoning_effort"
_Penalty = Annotated[float, Field(ge=-2, le=2)]
_Tokens = Annotated[int, Field(ge=1, le=limits.MAX_TOKENS)]
_Short = Annotated[str, Field(max_length=limits.NAME_CHARS)]


def _as_list(given: object) -> object:
    return [given] if isinstance(given, str) else given


def _as_choice(given: object) -> object:
    return {"type": given} if isinstance(given, str) else given


class _Function(Lenient):
    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None


class _Tool(Lenient):
    type: Literal["function"] = "function"
    function: _Function


class _Choice(Lenient):
    type: Literal["auto", "none", "required", "function"]
    function: _Function | None = None


class _Schema(Lenient):
    definition: Annotated[dict[str, Any], Field(alias="schema")]


class _Format(Lenient):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _Schema | None = None


class _StreamOptions(Lenient):
    include_usage: bool | None = None


class _Body(Lenient):
    model: str | None = None
    messages: list[messages.Message]
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    tools: list[_Tool] | None = None
    tool_choice: Annotated[_Choice | None, BeforeValidator(_as_choice)] = None
    parallel_tool_calls: bool | None = None
    response_format: _Format | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: _Tokens | None = None
    max_completion_tokens: _Tokens | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    stop: Annotated[Annotated[list[_Short], Field(max_length=16)] | None, BeforeValidator(_as_list)] = None
    seed: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    presence_penalty: _Penalty | None = None
    frequency_penalty: _Penalty | None = None
    reasoning_effort: _Short | None = None


@dataclass(frozen=True)
class Request:
    prompt: Prompt
    conversation_id: str | None
    stream: bool
    stream_usage: bool


def read(text: bytes, headers: Mapping[str, str]) -> Request:
    """It takes a while if the text is long or holds a schema, so it is for a thread."""
    fields = jsontext.parse_object(text)
    _refuse_what_cannot_be_given(fields)
    try:
        body = _Body.model_validate(fields)
    except ValidationError as error:
        raise Invalid(describe(error)) from None
    instructions, history = messages.read(body.messages)
    if not history:
        raise Invalid("messages: there is nothing to answer.")
    session, agent, model = (
        headers.get(name, "").strip() or None for name in ("x-session-id", "x-agent-schema", "x-model-name")
    )
    prompt = Prompt(
        history=history,
        instructions=instructions,
        agent=body.model or agent,
        model=model,
        wishes=_wishes(body, in_session=session is not None),
        is_eval=context.is_eval(headers),
    )
    usage = bool(body.stream_options and body.stream_options.include_usage)
    return Request(prompt, session, bool(body.stream), usage)


def _refuse_what_cannot_be_given(fields: Mapping[str, Any]) -> None:
    """To ignore one of these would be to give something else than was asked for."""
    if isinstance(given := fields.get("messages"), list) and len(given) > MESSAGES:
        raise TooLarge(f"messages: a request holds up to {MESSAGES:,}, and this has {len(given):,}.")
    if fields.get("n") not in (None, 1):
        raise Invalid("n: a request gets one answer.")
    for name in ("logprobs", "audio", "functions"):
        if fields.get(name):
            raise Invalid(f"{name}: is not supported." + (" Use `tools`." if name == "functions" else ""))


def _wishes(body: _Body, *, in_session: bool) -> Wishes:
    tools, must_call = _tools(body)
    sampling = {name: value for name in _SAMPLING if (value := getattr(body, name)) not in (None, [])}
    if tools and body.parallel_tool_calls is False:
        sampling["parallel_tool_calls"] = False
    return Wishes(
        tools=tools,
        must_call=must_call,
        schema=_schema(body.response_format),
        parameters=Parameters(body.temperature, body.max_completion_tokens or body.max_tokens, {}, sampling),
        can_approve=False,
        summarises_early=in_session,
    )


def _tools(body: _Body) -> tuple[tuple[ToolSpec, ...], bool]:
    functions = [tool.function for tool in body.tools or ()]
    tools = client_tools.define([(each.name, each.description, each.parameters) for each in functions])
    match body.tool_choice:
        case None | _Choice(type="auto"):
            return tools, False
        case _Choice(type="none"):
            return (), False
        case _Choice(type="function", function=function):
            name = function.name if function else ""
            if not (tools := tuple(tool for tool in tools if tool.name == name)):
                raise Invalid(f"tool_choice: there is no function {shorten(name, 80)!r} among `tools`.")
    if not tools:
        raise Invalid("tool_choice: a call is required, but there are no `tools`.")
    return tools, True


def _schema(wanted: _Format | None) -> Mapping[str, Any] | None:
    if wanted is None or wanted.type == "text":
        return None
    if wanted.type == "json_object":
        return {"type": "object"}
    if wanted.json_schema is None:
        raise Invalid("response_format.json_schema: Field required.")
    try:
        schemas.check(wanted.json_schema.definition)
    except Invalid as error:
        raise Invalid(f"response_format.json_schema.schema: {error.message}") from None
    return wanted.json_schema.definition
