"""Every model call passes here: it reserves what it may spend, and ends as a row of the ledger."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import chain
from uuid import UUID, uuid4

from django.conf import settings
from django.utils import timezone

from chatapp.budgets import bookkeeper, caps, refusals, standing
from chatapp.budgets.payers import Payer
from chatapp.core.errors import OverBudget
from chatapp.engine import Toolless, tokens
from chatapp.engine.model import End, Model, ModelError, Output, Purpose, Request, Text, Thinking, Usage
from chatapp.models import ChatModel, Provider
from chatapp.models.ledger import Reservation
from chatapp.models.transactions import borrow
from chatapp.telemetry import model_calls

__all__ = ["Call", "Metered", "Payer", "stream"]

_MOST = 2**31 - 1


@dataclass(frozen=True, kw_only=True)
class Call:
    payer: Payer
    row: ChatModel
    """With its prices."""
    purpose: Purpose
    conversation_id: UUID | None = None
    run_id: UUID | None = None
    agent_name: str = ""
    key: UUID = field(default_factory=uuid4)
    on_wait: Callable[[bool], None] = lambda waits: None
    """Told when the call begins to wait for others' reservations, and when it has stopped."""
    on_request: Callable[["Call", Request], None] = lambda call, request: None
    """Told once for each key what the model is sent, after the budget has allowed and capped it."""


def stream(call: Call, model: Model, request: Request) -> AsyncGenerator[Output, None]:
    """As `model.stream`. Raises a `ModelError` with the code `over_budget` if there is no room."""
    if isinstance(model, Toolless):  # It reshapes the request, and may make two.
        return replace(model, model=Metered(call, model.model)).stream(request)
    return _Meter(call, model, request).outputs()


class Metered:
    """A model whose every request is a call like `call`. The first has its key."""

    def __init__(self, call: Call, model: Model) -> None:
        self._call = call
        self._model = model
        self._keys: Iterator[UUID] = chain([call.key], iter(uuid4, None))

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def context_tokens(self) -> int:
        return self._model.context_tokens

    def stream(self, request: Request) -> AsyncGenerator[Output, None]:
        return stream(replace(self._call, key=next(self._keys)), self._model, request)


class _Meter:
    def __init__(self, call: Call, model: Model, request: Request) -> None:
        self._call = call
        self._model = model
        self._request = request
        self._row = _reservation(call, tokens.in_request(request))
        self._began = time.monotonic()
        self._bytes = 0
        self._usage: Usage | None = None
        self._finish_reason: str | None = None
        self._waits = False
        self._has_answered = False
        self._got_the_rest = False

    async def outputs(self) -> AsyncGenerator[Output, None]:
        keeper, row = bookkeeper.current(), self._row
        try:
            self._call.on_request(self._call, allowed := await self._reserve(keeper))
            sent: Request | None = allowed
            while sent:
                request, sent = sent, None
                try:
                    async with aclosing(self._model.stream(request)) as outputs:
                        async for output in outputs:
                            self._count(output)
                            if isinstance(output, End) and output.finish_reason == "length":
                                await self._check_answered(request)
                            yield output
                except ModelError as error:
                    if self._was_served or not caps.was_too_high(self._request, request, error):
                        raise
                    caps.takes_only_the_usual.add(self._call.row.pk)
                    sent = caps.applied(request, caps.USUAL)
        except asyncio.CancelledError:
            row.error_code = "cancelled"
            raise
        except Exception as error:
            row.error_code = error.code if isinstance(error, ModelError) else "internal"
            if not self._was_served:  # Vendors do not charge for what they refuse.
                self._usage = Usage()
            raise
        finally:
            reading = self._reading()
            try:
                self._report(reading)
            finally:
                await keeper.settle(reading)

    async def _reserve(self, keeper: bookkeeper.Bookkeeper) -> Request:
        call, row, request = self._call, self._row, self._request
        if time.monotonic() < call.payer.unlimited_until:
            keeper.begin(row, self._reading)
            return request
        wish = caps.wish(request, call.purpose, call.row, self._model.context_tokens, row.input_tokens)
        row.waiting, row.output_cap = True, wish.usual
        try:
            async with asyncio.timeout(request.timeout):
                verdict = await keeper.reserve(row, self._reading, wish, self._wait)
        except TimeoutError:
            raise ModelError("Other answers held the rest of the budget for too long.", "timeout") from None
        if self._waits:
            call.on_wait(False)
        if isinstance(verdict, OverBudget):
            raise ModelError(verdict.message, verdict.code, retry_after=verdict.retry_after)
        if request.timeout is not None and self._waits:
            request = replace(request, timeout=max(request.timeout - (time.monotonic() - self._began), 0.001))
        row.waiting, row.started_at, self._began = False, timezone.now(), time.monotonic()
        self._got_the_rest = verdict is not None and verdict < wish.usual
        return request if verdict in (None, wish.unbounded) else caps.applied(request, verdict or 0)

    @property
    def _was_served(self) -> bool:
        return self._row.first_token_ms is not None or self._usage is not None

    async def _check_answered(self, sent: Request) -> None:
        """A model may think until it reaches the cap. If that was a budget's, the user must learn why."""
        if self._has_answered or sent.parameters == self._request.parameters:
            return
        if self._got_the_rest and (budgets := await borrow(standing.of, self._call.payer)):
            refusal = refusals.refusal([min(budgets, key=lambda each: each.room(self._call.row, 0))])
            raise ModelError(refusal.message, refusal.code, retry_after=refusal.retry_after)
        raise ModelError(
            "The model reached the cap that a budget sets on its output before it began to answer. "
            "Staff can raise it by giving the agent a max_tokens of its own."
        )

    def _wait(self) -> None:
        if not self._waits:
            self._waits = True
            self._call.on_wait(True)

    def _count(self, output: Output) -> None:
        if isinstance(output, End):
            self._usage, self._finish_reason = output.usage, output.finish_reason
            return
        text = output.text if isinstance(output, Text | Thinking) else output.arguments
        self._has_answered |= not isinstance(output, Thinking)
        self._bytes += len(text) if text.isascii() else len(text.encode(errors="replace"))
        if self._row.first_token_ms is None:
            self._row.first_token_ms = self._milliseconds()

    def _reading(self) -> Reservation:
        """Vendors report usage at the end of a stream. Until then, and if they never do, it is estimated."""
        row = copy(self._row)
        written = math.ceil(self._bytes / tokens.BYTES_PER_TOKEN)
        usage = self._usage or Usage(row.input_tokens, written, estimated=True)
        row.input_tokens, row.output_tokens = _sane(usage.input_tokens), _sane(usage.output_tokens)
        row.estimated, row.duration_ms = usage.estimated, self._milliseconds()
        return row

    def _report(self, row: Reservation) -> None:
        if not model_calls.are_measured():
            return
        provider = self._call.row.provider
        is_from_environment = provider.kind == Provider.Kind.ENVIRONMENT
        ended = model_calls.Ended(
            model=row.model_name,
            vendor="llamacpp" if provider.kind == Provider.Kind.BUILT_IN else provider.vendor,
            address=settings.MODEL_BASE_URL if is_from_environment else provider.base_url,
            purpose=self._call.purpose,
            request=self._request,
            conversation_id=self._call.conversation_id,
            run_id=self._call.run_id,
            usage=Usage(row.input_tokens, row.output_tokens, row.estimated),
            seconds=time.monotonic() - self._began,
            first_token_seconds=None if row.first_token_ms is None else row.first_token_ms / 1000,
            finish_reason=self._finish_reason,
            error=row.error_code,
        )
        model_calls.record(ended)

    def _milliseconds(self) -> int:
        return _sane(round((time.monotonic() - self._began) * 1000))


def _sane(count: int) -> int:
    return min(max(count, 0), _MOST)


def _reservation(call: Call, input_tokens: int) -> Reservation:
    payer = call.payer
    return Reservation(
        key=call.key,
        tenant_id=payer.tenant_id,
        user_id=payer.user_id,
        token_id=payer.token_id,
        is_guest=payer.is_guest,
        is_eval=payer.is_eval,
        conversation_id=call.conversation_id,
        run_id=call.run_id,
        root_run_id=payer.root_run_id,
        agent_name=call.agent_name,
        model_name=call.row.name,
        purpose=call.purpose,
        input_price=call.row.input_price,
        output_price=call.row.output_price,
        input_tokens=input_tokens,
    )
