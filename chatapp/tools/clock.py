"""The `current_time` tool."""

import difflib
import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from chatapp.core.text import clean, shorten
from chatapp.engine.context import RunContext
from chatapp.engine.tool import ToolError, tool

_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-])(0?[0-9]|1[0-4])(?::?([0-5][0-9]))?")
_NO_CITY = re.compile(r"^(Brazil|Canada|Chile|Etc|Mexico|US)/|/(North|South|West)$")
_NAME_CHARS = 100
# These mean winter time, but people say them all year round.
_MISLEADING = {
    "est": "America/New_York",
    "cst": "America/Chicago",
    "mst": "America/Denver",
    "pst": "America/Los_Angeles",
}


@tool(repeatable=True)
def current_time(context: RunContext, timezone: str = "") -> str:
    """Get the current date and time."""
    return tell(datetime.now(UTC), timezone.strip() or context.time_zone)


def tell(moment: datetime, place: str) -> str:
    zone = _find(shorten(clean(place), _NAME_CHARS) or "UTC")
    local = moment.astimezone(zone)
    offset = str(timezone(local.utcoffset() or timedelta()))
    where = offset if str(zone) == offset else f"{zone} ({offset})"
    return f"It is {local:%H:%M on %A, %Y-%m-%d} in {where}."


def _find(place: str) -> tzinfo:
    if match := _OFFSET.fullmatch(place.lower().replace("−", "-")):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    key, zones = _key(place), _zones()
    if key in _MISLEADING:
        raise ToolError(f'"{place}" may or may not mean summer time. Give a name such as {_MISLEADING[key]}.')
    if key not in zones:
        close = difflib.get_close_matches(key, zones, n=1, cutoff=0.8)
        hint = f"Did you mean {zones[close[0]][0]}?" if close else "Give an IANA name such as Europe/Paris."
        raise ToolError(f'Unknown time zone "{place}". {hint}')
    # A city is often listed under an old name too, with the same clock.
    found = [ZoneInfo(name) for name in zones[key]]
    if len({datetime.now(zone).utcoffset() for zone in found}) > 1:
        raise ToolError(f'"{place}" could be {" or ".join(zones[key])}. Give the full name.')
    return found[0]


@cache
def _zones() -> dict[str, list[str]]:
    """The zones that each full name or bare city stands for."""
    names = sorted(available_timezones() - {"localtime", "Factory"})
    cities: dict[str, list[str]] = {}
    for name in names:
        if not _NO_CITY.search(name):
            cities.setdefault(_key(name.rpartition("/")[2]), []).append(name)
    return cities | {_key(name): [name] for name in names}


def _key(name: str) -> str:
    """The same for "São Paulo" as for "Sao_Paulo"."""
    letters = unicodedata.normalize("NFKD", name).lower()
    return re.sub(r"[\s_.'\u0300-\u036f]|-(?![0-9])", "", letters)
