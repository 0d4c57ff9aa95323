from datetime import UTC, datetime
from zoneinfo import available_timezones

import pytest

from chatapp.engine.context import RunContext
from chatapp.engine.tool import ToolError
from chatapp.tools.clock import current_time, tell

MOMENT = datetime(2025, 7, 6, 23, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ("UTC", "23:30 on Sunday, 2025-07-06 in UTC"),
        ("", "23:30 on Sunday, 2025-07-06 in UTC"),
        ("europe/PARIS", "01:30 on Monday, 2025-07-07 in Europe/Paris (UTC+02:00)"),
        (" new york ", "19:30 on Sunday, 2025-07-06 in America/New_York (UTC-04:00)"),
        ("São Paulo", "20:30 on Sunday, 2025-07-06 in America/Sao_Paulo (UTC-03:00)"),
        ("GMT+5:30", "05:00 on Monday, 2025-07-07 in UTC+05:30"),
        ("utc-8", "15:30 on Sunday, 2025-07-06 in UTC-08:00"),
    ],
)
def test_the_time_is_told_with_weekday_and_date(place, expected):
    assert tell(MOMENT, place) == f"It is {expected}."


def test_every_iana_name_finds_its_own_zone():
    for name in available_timezones() - {"localtime", "Factory", "EST", "MST", "GMT+0", "GMT-0"}:
        assert f" in {name}" in tell(MOMENT, name)


@pytest.mark.parametrize(
    ("place", "advice"),
    [
        ("Londn", "Did you mean Europe/London"),
        ("EST", "America/New_York"),
        ("Central", "Did you mean US/Central"),
        ("UTC+25", "IANA name"),
        ("../../etc/passwd", "IANA name"),
        pytest.param("\0" * 100_000, "IANA name", id="long"),
    ],
)
def test_a_place_that_is_not_clear_gets_advice(place, advice):
    with pytest.raises(ToolError, match=advice):
        tell(MOMENT, place)


async def test_without_arguments_it_is_now_in_utc():
    before = datetime.now(UTC)
    told = await current_time.call({}, RunContext())
    assert told in {tell(before, "UTC"), tell(datetime.now(UTC), "UTC")}
