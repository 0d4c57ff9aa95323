"""What a serving process does for this package: it keeps evaluations going, as any number may at once."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Self

from django.db.models import Q, QuerySet
from django.utils import timezone

from chatapp.evaluation import asking, marking
from chatapp.models import Evaluation
from chatapp.models.prepared import prepared
from chatapp.models.transactions import borrow, writing
from chatapp.providers.builtin import BuiltinModel

logger = logging.getLogger(__name__)

IDLE_SECONDS = 1.0
BUSY_SECONDS = 0.2
AT_ONCE = 8
AT_ONCE_IN_A_TENANT = 2
HEARTBEAT = timedelta(seconds=1)


class Examiner:
    def __init__(self, builtin: BuiltinModel) -> None:
        self._builtin = builtin
        self._marking: dict[marking.Attempt, asyncio.Task[None]] = {}
        self._renewed = 0.0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        for task in self._marking.values():
            task.cancel()
        await asyncio.gather(*self._marking.values(), return_exceptions=True)

    async def tend(self, evaluation_ids: Sequence[int]) -> None:
        """One round. An evaluation that cannot go on does not hold up the others."""
        await self._renew()
        for key in evaluation_ids:
            try:
                for attempt in await borrow(marking.take, key):
                    self._marking[attempt] = asyncio.create_task(self._mark(attempt))
                await borrow(asking.advance, key)
            except Exception as error:
                logger.warning("Evaluation %s must wait: %r", key, error)
                await asyncio.sleep(IDLE_SECONDS)

    async def _renew(self) -> None:
        self._marking = {attempt: task for attempt, task in self._marking.items() if not task.done()}
        if self._marking and time.monotonic() - self._renewed > HEARTBEAT.total_seconds():
            self._renewed = time.monotonic()
            for attempt in await borrow(marking.renew, list(self._marking)):
                self._marking[attempt].cancel()

    async def _mark(self, attempt: marking.Attempt) -> None:
        try:
            await marking.mark(attempt, self._builtin)
        except Exception:
            logger.exception("Result %s will be checked again when its lease lapses", attempt.result_id)


async def run(builtin: BuiltinModel) -> None:
    async with Examiner(builtin) as examiner:
        due: list[int] = []
        while True:
            await asyncio.sleep(BUSY_SECONDS if due else IDLE_SECONDS)
            try:
                await examiner.tend(due := await borrow(_due))
            except Exception as error:
                due = []
                logger.warning("Evaluations cannot be looked after: %s", error)


def _due() -> list[int]:
    """The oldest, as far as there is room. The others wait, but are marked as tended too."""
    rows = _running()
    stale = timezone.now() - HEARTBEAT
    if any(at is None or at < stale for _, _, at in rows):
        with writing():
            running = Evaluation.objects.filter(status="running")
            free = running.filter(Q(tended_at=None) | Q(tended_at__lt=stale))
            keys = list(free.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True))
            running.filter(pk__in=keys).update(tended_at=timezone.now())
    due, ahead = [], Counter[int]()
    for key, tenant_id, _ in rows:
        ahead[tenant_id] += 1
        if ahead[tenant_id] <= AT_ONCE_IN_A_TENANT:
            due.append(key)
    return due[:AT_ONCE]


@prepared
def _running() -> QuerySet[Evaluation, tuple[int, int, datetime | None]]:
    return Evaluation.objects.filter(status="running").order_by("pk").values_list("pk", "tenant", "tended_at")
