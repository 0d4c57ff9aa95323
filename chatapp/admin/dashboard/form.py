"""What the dashboard is asked to show. It is all in the address, so a view can be bookmarked."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from django import forms
from django.http import QueryDict

from chatapp.core import limits
from chatapp.figures import periods
from chatapp.figures.periods import MOST_DAYS, Period
from chatapp.models import Tenant, User

PRESETS = {days: "A year" if days == 365 else f"{days} days" for days in periods.LATEST}
DAYS = 30
GROUPINGS = {"day": "Day", "agent": "Agent", "model": "Model", "user": "User"}
EARLIEST = date(2000, 1, 1)


@dataclass(frozen=True)
class Choice:
    tenant_id: int | None
    """None for all."""
    period: Period
    by: str
    only: str | None
    """The agent, model or user whose days are shown."""

    @property
    def is_by_day(self) -> bool:
        return self.by == "day" or self.only is not None


def _date(label: str) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))


class ChoiceForm(forms.Form):
    days = forms.IntegerField(min_value=1, max_value=MOST_DAYS, required=False)
    first = _date("From")
    last = _date("To")
    tenant = forms.ModelChoiceField(Tenant.objects.all(), required=False, empty_label="All tenants")
    by = forms.ChoiceField(choices=GROUPINGS.items(), required=False)
    only = forms.CharField(max_length=limits.NAME_CHARS, required=False, strip=False)

    def __init__(self, viewer: User, query: QueryDict) -> None:
        super().__init__(query.dict(), label_suffix="")
        self._viewer = viewer
        if not viewer.is_superuser:
            del self.fields["tenant"]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        for name in "first", "last":
            if data.get(name) and not EARLIEST <= data[name] <= periods.today():
                self.add_error(name, f"Choose a day from the year {EARLIEST.year} up to today, in UTC.")
        if self.errors:
            return data
        latest = Period.latest(data["days"] or DAYS)
        last = data["last"] or latest.last
        first = data["first"] or last - (latest.last - latest.first)
        if first > last:
            self.add_error("last", "The period cannot end before it begins.")
        elif (last - first).days >= MOST_DAYS:
            self.add_error("first", f"A period has up to {MOST_DAYS} days.")
        else:
            self.data = {**self.data, "first": first, "last": last}
        return data | {"first": first, "last": last}

    def choice(self) -> Choice | None:
        if not self.is_valid():
            return None
        data = self.cleaned_data
        by = data["by"] or "day"
        tenant_id = getattr(data["tenant"], "pk", None) if "tenant" in data else self._viewer.tenant_id
        only = data["only"] if "only" in self.data and by != "day" else None
        return Choice(tenant_id, Period(data["first"], data["last"]), by, only)
