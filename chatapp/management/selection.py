"""The options by which an export is narrowed to a tenant and to some days."""

from argparse import ArgumentParser, ArgumentTypeError
from datetime import UTC, date, datetime, time
from typing import Any, TypeVar

from django.db.models import Model, QuerySet

from chatapp.agents import defaults
from chatapp.core.errors import NotFound
from chatapp.models import Tenant

M = TypeVar("M", bound=Model)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--tenant", metavar="SLUG", help="default: all tenants")
    parser.add_argument("--since", type=_day, metavar="DAY", help="the first day, such as 2030-01-31 (UTC)")
    parser.add_argument("--until", type=_day, metavar="DAY", help="the last day")


def tenant(options: dict[str, Any]) -> Tenant | None:
    if (slug := options["tenant"]) is None:
        return None
    if (found := defaults.existing_tenant(slug)) is None:
        raise NotFound(f"There is no tenant named {slug!r}.")
    return found


def narrow(rows: QuerySet[M], dated_by: str, options: dict[str, Any]) -> QuerySet[M]:
    if chosen := tenant(options):
        rows = rows.filter(tenant=chosen)
    for option, lookup, moment in [("since", "gte", time.min), ("until", "lte", time.max)]:
        if day := options[option]:
            rows = rows.filter(**{f"{dated_by}__{lookup}": datetime.combine(day, moment, UTC)})
    return rows


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a day, such as 2030-01-31") from None
