"""Whether a user may start another run."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import connection
from django.db.models import F
from django.utils import timezone

from chatapp.budgets import locks, refusals, standing
from chatapp.budgets.amounts import Prices
from chatapp.budgets.payers import Payer
from chatapp.core.errors import RateLimited
from chatapp.models import Run, User
from chatapp.models.budgets import Admission

MINUTE = timedelta(minutes=1)
BUSY_SECONDS = 5
"""Nobody knows when a run will end, so this is only a pace at which to ask again."""


@dataclass(frozen=True)
class FirstCall:
    """The least that it will need."""

    model: Prices
    input_tokens: int
    output_tokens: int

    def fits(self, budget: standing.Standing) -> bool:
        return budget.room(self.model, self.input_tokens) >= self.output_tokens


Least = Callable[[], FirstCall | None]


def check(user: User, conversation_id: UUID | None = None, least: Least = lambda: None) -> None:
    """Call it in the transaction that adds the run. A tenant without limits pays one plain query."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT messages_per_minute, runs_at_once, "
            "EXISTS (SELECT 1 FROM chatapp_budget WHERE tenant_id = %s) FROM chatapp_tenant WHERE id = %s",
            [user.tenant_id, user.tenant_id],
        )
        per_minute, at_once, has_budgets = cursor.fetchone()
    if has_budgets:
        _check_budgets(Payer.of(user), least)
    if per_minute or at_once:
        locks.user(user.pk)
    if at_once:
        _check_runs(user, conversation_id, at_once)
    if per_minute:
        _count_message(user, per_minute)


def _check_budgets(payer: Payer, least: Least) -> None:
    """What others have reserved does not count: the run would wait for it."""
    budgets = standing.of_each([payer])[payer]
    first = least() if budgets else None
    if short := [each for each in budgets if each.is_used_up or (first and not first.fits(each))]:
        raise refusals.refusal(short)


def _check_runs(user: User, conversation_id: UUID | None, most: int) -> None:
    """A conversation has one run at a time, however many messages wait in it."""
    # Worded so that SQLite takes the index of unfinished runs, and not one through all that ever ran.
    unfinished = Run.objects.filter(finished_seq=None, status__in=["queued", "running", "waiting"])
    own = unfinished.alias(owner=F("user") + 0).filter(owner=user.pk)
    runs = {(id, status) for id, status, up in own.values_list("conversation", "status", "parent") if not up}
    at_work = {id for id, _ in runs if id != conversation_id and (id, Run.Status.WAITING) not in runs}
    if len(at_work) >= most:
        answers = "one answer" if most == 1 else f"{most:,} answers"
        raise RateLimited(f"You may have {answers} under way at once. Wait, or stop one.", BUSY_SECONDS)


def _count_message(user: User, most: int) -> None:
    now, own = timezone.now(), Admission.objects.filter(user=user)
    own.filter(at__lte=now - MINUTE).delete()
    if oldest := own.order_by("-at").values_list("at", flat=True)[most - 1 : most].first():
        messages = "one message" if most == 1 else f"{most:,} messages"
        wait = (oldest + MINUTE - now).total_seconds()
        raise RateLimited(f"You may send {messages} a minute. Try again in a moment.", wait)
    Admission.objects.create(user=user, at=now)
