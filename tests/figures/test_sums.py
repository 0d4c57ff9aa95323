import math
from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from chatapp.figures.periods import Period, today
from chatapp.figures.sums import Sums, band


@given(st.lists(st.integers(100, 600_000), min_size=1), st.sampled_from([50, 95]))
def test_a_percentile_is_within_a_twentieth_of_the_true_one(waits, percentile):
    sums = Sums()
    sums.waits.update(map(band, waits))
    true = sorted(waits)[math.ceil(len(waits) * percentile / 100) - 1]
    assert abs(sums.first_token_ms(percentile) - true) <= true / 20 + 0.5


@given(st.dates(date(2020, 1, 1), date(2024, 1, 1)), st.integers(0, 365))
def test_blocks_cover_a_past_period_exactly(first, length):
    period = Period(first, first + timedelta(length))
    blocks = list(period.blocks())
    assert [day + timedelta(n) for span, day in blocks for n in range(span)] == period.days()
    assert len(blocks) <= 23


def test_a_period_up_to_today_begins_exactly_and_may_end_later():
    period = Period.latest(365)
    covered = [day + timedelta(n) for span, day in period.blocks() for n in range(span)]
    assert [day for day in covered if day <= today()] == period.days()
