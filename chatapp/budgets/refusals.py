"""What someone is told whose budget has no room."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime

from django.utils import timezone

from chatapp.budgets.standing import Standing
from chatapp.core.errors import OverBudget
from chatapp.models import Budget

_WHOSE = {"token": "This API token's", "guests": "The guests'", "tenant": "Your organisation's"}
_TIME = "%Y-%m-%d %H:%M"
_RESET = re.compile(r"It resets at (\d{4}-\d\d-\d\d \d\d:\d\d) UTC\.\Z")


def refusal(short: Sequence[Standing]) -> OverBudget:
    """It names the budget that resets last, since nothing is gained before then."""
    last = max(short, key=lambda each: each.resets_at)
    whose = _WHOSE.get(last.budget.scope, "Your")
    period = "daily" if last.budget.per == Budget.Per.DAY else "monthly"
    state = "is used up" if last.is_used_up else "has too little left for this"
    message = f"{whose} {period} budget {state}. It resets at {last.resets_at:{_TIME}} UTC."
    return OverBudget(message, _seconds_until(last.resets_at))


def retry_after(message: str) -> int | None:
    """That of a refusal which failed a run. A run keeps only its error's code and message."""
    found = _RESET.search(message)
    return _seconds_until(datetime.strptime(found[1], _TIME).replace(tzinfo=UTC)) if found else None


def _seconds_until(moment: datetime) -> int:
    return max(math.ceil((moment - timezone.now()).total_seconds()), 1)
