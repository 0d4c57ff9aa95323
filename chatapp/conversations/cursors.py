"""Where a list that is ordered by time and id goes on."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from chatapp.core.errors import Invalid

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def after(time: datetime, id: UUID) -> str:
    return f"{(time - _EPOCH) // _TICK}.{id.hex}"


def parse(cursor: str) -> tuple[datetime, UUID]:
    try:
        ticks, last_id = cursor.split(".")
        return _EPOCH + int(ticks) * _TICK, UUID(last_id)
    except (ValueError, OverflowError):
        raise Invalid("cursor: not the `next` of an earlier page.") from None
