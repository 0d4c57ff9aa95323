"""Budgets and spending, as a test sets them up and reads them."""

import asyncio
from decimal import Decimal

from django.utils import timezone

from chatapp.budgets import allotting, books, metering
from chatapp.budgets.payers import Payer
from chatapp.engine import UserMessage
from chatapp.engine.model import End, Parameters, Request, Text, Usage
from chatapp.models import Budget, ChatModel, ModelCall
from chatapp.models.ledger import Reservation
from chatapp.models.transactions import borrow

INPUT = 10
"""What a `Caller`'s request is estimated at, and what its model reports."""


def budget(user, scope="user", **fields):
    holder = {"user": user} if scope == "user" else {}
    return Budget.objects.create(tenant=user.tenant, scope=scope, **holder, **fields)


def spend(user, tokens, price=0, **fields):
    row = Reservation(
        tenant_id=user.tenant_id, user_id=user.pk, input_tokens=tokens, input_price=Decimal(price)
    )
    vars(row).update({"model_name": "m", "purpose": "answer", "expires_at": timezone.now()} | fields)
    books.post(books.Batch([row], [], [], [], {}))
    return allotting.payer_of(row)


async def ledger(*fields):
    return await borrow(lambda: list(ModelCall.objects.order_by("pk").values_list(*fields)))


class Caller:
    """One metered call, whose model answers when it is told to."""

    name, context_tokens = "m", 128_000

    def __init__(self, user, max_tokens=None, *, row=None, timeout=None, extra=None):
        self.sent = None
        self.waited = False
        self._news, self._written = asyncio.Event(), asyncio.Future()
        call = metering.Call(
            payer=Payer.of(user), row=row or ChatModel(name="m"), purpose="answer", on_wait=self._on_wait
        )
        parameters = Parameters(max_tokens=max_tokens, extra=extra or {})
        self.task = asyncio.create_task(
            self._read(call, Request("", [UserMessage("x" * 17)], (), parameters, timeout))
        )

    def __await__(self):
        """Until it is sent, waits or has ended."""
        yield from self._news.wait().__await__()
        return self

    @property
    def cap(self):
        return self.sent.parameters.max_tokens

    async def end(self, written):
        self._written.set_result(written)
        await self.task

    async def served(self):
        while not self.sent:
            self._news.clear()
            await self
            if self.task.done():
                self.task.result()
        return self

    async def stream(self, request):
        self.sent = request
        self._news.set()
        yield Text("Yes.")
        yield End(usage=Usage(INPUT, await self._written))

    def _on_wait(self, waits):
        self.waited = True
        self._news.set()

    async def _read(self, call, request):
        try:
            return [output async for output in metering.stream(call, self, request)]
        finally:
            self._news.set()
