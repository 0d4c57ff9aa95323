"""Which of the calls that wait may go, in the order in which they came."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from uuid import UUID

from chatapp.budgets import refusals, standing
from chatapp.budgets.amounts import Amount
from chatapp.budgets.caps import Wish
from chatapp.budgets.payers import Payer
from chatapp.core.errors import OverBudget
from chatapp.models.ledger import Reservation

Verdict = int | OverBudget | None
"""The cap on its output, a refusal, or None if no budget applies."""


def payer_of(row: Reservation) -> Payer:
    return Payer(tenant_id=row.tenant_id, user_id=row.user_id, token_id=row.token_id, is_guest=row.is_guest)


def decide(rows: Sequence[Reservation], wishes: Mapping[UUID, Wish]) -> dict[UUID, Verdict]:
    """Verdicts on those of `wishes` that need wait no longer. Other processes' calls keep their places."""
    held: dict[str, Amount] = defaultdict(Amount)

    def hold(row: Reservation, cap: int) -> None:
        amount = Amount.of(row, row.input_tokens, cap)
        for account in payer_of(row).accounts:
            held[account] += amount

    waiting = [row for row in rows if row.waiting]
    standings = standing.of_each({payer_of(row) for row in waiting})
    for row in rows if any(standings.values()) else ():
        if not row.waiting:
            hold(row, row.output_cap)
    queued: set[str] = set()
    verdicts: dict[UUID, Verdict] = {}
    for row in waiting:
        wish = wishes.get(row.key) or Wish(1, row.output_cap, row.output_cap)
        if not (budgets := standings[payer_of(row)]):
            verdicts[row.key] = None
            continue
        rooms = [each.room(row, row.input_tokens) for each in budgets]
        if short := [each for each, room in zip(budgets, rooms, strict=True) if room < wish.least]:
            verdicts[row.key] = refusals.refusal(short)
            continue
        needed, free = min(wish.usual, *rooms), []
        for each in budgets:
            free.append(each.room(row, row.input_tokens, held[each.account]))
            if each.account in queued or free[-1] < needed:
                # Only at the narrowest, so one user's backlog holds up nobody else in the tenant.
                queued.add(each.account)
                break
        else:
            verdicts[row.key] = cap = wish.within(min(free))
            hold(row, cap)
    return {key: verdict for key, verdict in verdicts.items() if key in wishes}
