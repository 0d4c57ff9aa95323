"""Draws a user's list of conversations, for a page and for its socket alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from hashlib import sha256
from zoneinfo import ZoneInfo

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from chatapp.conversations import cursors, listing
from chatapp.conversations.listing import FolderSummary, Listing, Update
from chatapp.conversations.queries import Page, Summary
from chatapp.rendering import swaps

_EARLIEST, _LATEST = datetime(2, 1, 1, tzinfo=UTC), datetime(9998, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Line:
    """A conversation, or the heading of a day. A shelf is in the falling order of its lines' keys."""

    shelf: str
    key: str
    item: Summary | None = None
    day: date | None = None
    label: str = ""


def of_listing(whole: Listing) -> dict[str, object]:
    """The context of `sidebar/shelves.html`."""
    return {
        "digest": digest(whole),
        "folders": whole.folders,
        "pinned": of_page("pinned", whole.pinned, whole.time_zone),
        "recent": of_page("recent", whole.recent, whole.time_zone),
    }


def of_page(shelf: str, page: Page, time_zone: str, cursor: str | None = None) -> dict[str, object]:
    """A day that began on the page before the cursor gets no second heading."""
    zone = ZoneInfo(time_zone)
    lines = list(_lines(page.items, zone, _day(cursors.parse(cursor)[0], zone) if cursor else None))
    return {"shelf": shelf, "lines": lines, "next": page.next, "last_key": lines[-1].key if lines else ""}


def digest(whole: Listing) -> str:
    today = timezone.localdate(timezone=ZoneInfo(whole.time_zone))
    return sha256(ascii((whole, today)).encode()).hexdigest()[:16]


class LiveShelves:
    """Keeps one open page in step with the list."""

    def __init__(self, shown: str) -> None:
        self._shown = shown
        """The digest of what the page came with."""
        self._folders: list[FolderSummary] = []

    def apply(self, news: Listing | Update) -> str:
        shown, self._shown = self._shown, ""
        known, self._folders = self._folders, news.folders
        if isinstance(news, Listing):
            return "" if digest(news) == shown else _arrive("shelves", shelves=of_listing(news))
        parts = [swaps.remove(f"listed-{id}") for id in news.deleted]
        for folder in set(news.folders) - set(known):
            parts.append(
                swaps.fill(f"mark-{folder.id}", render_to_string("sidebar/mark.html", {"of": folder}))
            )
        lines = list(_lines(news.changed, ZoneInfo(news.time_zone), None))
        return "".join([*parts, _arrive("lines", page={"lines": lines})])


def _arrive(template: str, **context: object) -> str:
    return swaps.append("arrivals", render_to_string(f"sidebar/{template}.html", context).strip())


def _lines(items: Sequence[Summary], zone: ZoneInfo, day: date | None) -> Iterator[Line]:
    today = timezone.localdate(timezone=zone)
    for item in items:
        shelf = listing.shelf_of(item)
        if shelf == "recent" and day != _day(item.updated_at, zone):
            day = _day(item.updated_at, zone)
            end = datetime.combine(day + timedelta(1), time.min, zone)
            yield Line(shelf, _key(end), day=day, label=_label(day, today))
        yield Line(shelf, _key(item.updated_at) + item.id.hex, item)


def _day(moment: datetime, zone: ZoneInfo) -> date:
    """An import or a cursor may name a time at the very edge of the calendar."""
    return min(max(moment, _EARLIEST), _LATEST).astimezone(zone).date()


def _key(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def _label(day: date, today: date) -> str:
    match (today - day).days:
        case 0:
            return _("Today")
        case 1:
            return _("Yesterday")
        case 2 | 3 | 4 | 5 | 6:
            return date_format(day, "l")
    return date_format(day, "j F" if day.year == today.year else "j F Y")
