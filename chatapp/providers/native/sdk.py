"""One request through one of pydantic-ai's model classes. Each vendor's module adds that vendor's rules."""

import logging
import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any, cast

from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import InstructionPart, ModelMessage
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from chatapp.core.text import clean
from chatapp.engine.model import ModelError, Output, Request, ToolSpec
from chatapp.providers import memos, transcript
from chatapp.providers.native import messages, outputs
from chatapp.providers.native.model import NativeModel
from chatapp.providers.native.transport import Transport
from chatapp.providers.openai import errors, options

# It warns of each setting that it leaves out for a model's sake, which is what it is here for.
warnings.filterwarnings("ignore", category=UserWarning, module=r"pydantic_ai\.|chatapp\.providers\.native\.")
logging.getLogger("httpx2").setLevel(logging.WARNING)  # Its lines would name an address that is never used.

_NUMBERS = ("temperature", "top_p", "seed", "presence_penalty", "frequency_penalty")
_SAMPLING = (*_NUMBERS, "stop", "reasoning_effort", "parallel_tool_calls")
_EFFORTS = ("minimal", "low", "medium", "high", "xhigh", "max")
_NO_SUMMARY = re.compile(r"reasoning.summar", re.IGNORECASE)


@dataclass
class Plan:
    """A request in pydantic-ai's terms."""

    messages: list[ModelMessage]
    unsigned: list[ModelMessage]
    """The same with no memo used."""
    tools: list[ToolSpec]
    settings: dict[str, Any] = field(default_factory=dict)


class Sdk(ABC):
    """It is made in a thread, so its making is the place for whatever an SDK would import on first use."""

    def __init__(self, spec: NativeModel, timeout: float | None) -> None:
        self._spec = spec
        self._memos = spec.endpoint.memos(spec.name)
        self._transport = Transport(spec.endpoint, timeout)
        self.model = self.connect(spec.name, self._transport)
        self.profile = self.model.profile

    @abstractmethod
    def connect(self, name: str, transport: Transport) -> Model[Any]: ...

    @abstractmethod
    def adjust(self, plan: Plan) -> None:
        """Apply those of the vendor's rules that pydantic-ai leaves to its caller."""

    async def stream(self, request: Request) -> AsyncGenerator[Output, None]:
        """A request that is refused for something which it can do without is sent again, corrected."""
        plan = self._plan(request)
        while True:
            try:
                async with aclosing(self._attempt(request, plan)) as attempt:
                    async for output in attempt:
                        yield output
                return
            except errors.Refused as refusal:
                if not self._amend(plan, refusal.text):
                    raise

    def _plan(self, request: Request) -> Plan:
        extra = request.parameters.extra
        # An agent's `params` under OpenAI's names keep their meaning when a user picks another model.
        self._transport.extra = {key: value for key, value in extra.items() if key not in _SAMPLING}
        wished = {"temperature": request.parameters.temperature, **request.parameters.sampling, **extra}
        effort = wished.get("reasoning_effort") or self._spec.thinking
        stop = wished.get("stop")
        settings = {
            **{key: wished.get(key) for key in _NUMBERS},
            "max_tokens": request.parameters.max_tokens,
            "stop_sequences": ([stop] if isinstance(stop, str) else stop) or None,
            "parallel_tool_calls": wished.get("parallel_tool_calls") if request.tools else None,
            "tool_choice": "required" if request.must_call and request.tools else None,
            "thinking": False if effort == "none" else effort if effort in _EFFORTS else None,
            "thinking_summary": True,
        }
        try:
            history = transcript.tidy(request.history, sees=self._spec.sees)
            plan = Plan(
                messages.translate(history, self._memos, self.model.system),
                messages.translate(history, None, self.model.system),
                list(request.tools),
                {key: value for key, value in settings.items() if value is not None},
            )
            self.adjust(plan)
        except (TypeError, ValueError) as error:
            raise ModelError(f"The request holds a value that cannot be sent: {error}.") from None
        return plan

    def _amend(self, plan: Plan, refusal: str) -> bool:
        if plan.messages is not plan.unsigned and memos.are_to_blame(refusal):
            plan.messages = plan.unsigned
            self.adjust(plan)
            return True
        refused = options.unsupported(refusal, _NUMBERS)
        if _NO_SUMMARY.search(refusal):  # OpenAI shows them only to organisations that it has verified.
            refused.append("thinking_summary")
        return bool([plan.settings.pop(key) for key in refused if key in plan.settings])

    async def _attempt(self, request: Request, plan: Plan) -> AsyncGenerator[Output, None]:
        reader = outputs.Reader(self._spec.endpoint)
        try:
            async with model_request_stream(
                self.model,
                plan.messages,
                model_settings=cast("ModelSettings", dict(plan.settings)),
                model_request_parameters=self._parameters(request, plan),
                instrument=False,
            ) as stream:
                async for event in stream:
                    if piece := reader.piece(event):
                        yield piece
                response = stream.get()
            ending = reader.ending(response, messages.memo_of(response, self._memos))
        except Exception as error:  # An SDK may raise anything at all over what a server sent.
            raise reader.failure(self._transport.failure or error) from None
        finally:
            await self._transport.hang_up()
        for output in ending:
            yield output

    def _parameters(self, request: Request, plan: Plan) -> ModelRequestParameters:
        instructions = clean(request.instructions)
        parameters = ModelRequestParameters(
            function_tools=list(map(_tool, plan.tools)),
            instruction_parts=[InstructionPart(instructions)] if instructions.strip() else None,
        )
        constrains = self.profile.get("supports_json_schema_output") and not _has_free_keys(request.schema)
        if request.schema is None or not constrains:
            return parameters  # The engine's instructions hold the schema too, and it checks the answer.
        schema = OutputObjectDefinition(dict(request.schema), name="answer")
        return replace(parameters, output_mode="native", output_object=schema)


def _has_free_keys(schema: object) -> bool:
    """Constrained decoding writes only the keys that are listed, so it would leave such an object empty."""
    if isinstance(schema, list):
        return any(map(_has_free_keys, schema))
    if not isinstance(schema, Mapping):
        return False
    free = schema.get("type") == "object" and (
        not schema.get("properties") or schema.get("additionalProperties")
    )
    return bool(free) or any(map(_has_free_keys, schema.values()))


def _tool(tool: ToolSpec) -> ToolDefinition:
    # Strict mode takes only some schemas, and would rewrite the others.
    schema = {"type": "object", "properties": {}, **tool.parameters}
    return ToolDefinition(
        name=tool.name, description=tool.description, parameters_json_schema=schema, strict=False
    )
