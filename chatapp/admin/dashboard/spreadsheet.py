"""The dashboard's figures as CSV."""

from collections.abc import Iterable

from chatapp.budgets.amounts import Amount
from chatapp.core import csvtext
from chatapp.figures.sums import Sums

_COUNTS = (
    "conversations",
    "answers",
    "failed_answers",
    "calls",
    "failed_calls",
    "input_tokens",
    "output_tokens",
    "good_ratings",
    "bad_ratings",
)


def content(heading: str, rows: Iterable[tuple[str, Sums]]) -> bytes:
    columns = [heading, *_COUNTS, "cost", "first_token_median_ms", "first_token_p95_ms"]
    return csvtext.heading(columns) + csvtext.rows([label, *_cells(sums)] for label, sums in rows)


def _cells(sums: Sums) -> list[object]:
    counts = [getattr(sums, name) for name in _COUNTS]
    return [*counts, Amount(nanos=sums.cost_nanos).cost, sums.first_token_ms(50), sums.first_token_ms(95)]
