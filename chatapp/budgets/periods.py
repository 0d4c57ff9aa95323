"""A budget's days and months. They are UTC's, so that nobody gains one by changing their time zone."""

from datetime import UTC, date, datetime, time, timedelta

from chatapp.models import Budget


def first_day(per: str, moment: datetime) -> date:
    day = moment.astimezone(UTC).date()
    return day if per == Budget.Per.DAY else day.replace(day=1)


def start(per: str, moment: datetime) -> datetime:
    return datetime.combine(first_day(per, moment), time.min, UTC)


def end(per: str, moment: datetime) -> datetime:
    return start(per, start(per, moment) + timedelta(1 if per == Budget.Per.DAY else 31))
