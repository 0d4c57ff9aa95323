"""The dashboard's page, its count of runs, and its export."""

from datetime import date
from typing import Any

from django.contrib.admin import AdminSite
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header

from chatapp import audit
from chatapp.admin.dashboard import charts, names, spreadsheet
from chatapp.admin.dashboard.form import DAYS, GROUPINGS, PRESETS, Choice, ChoiceForm
from chatapp.admin.dashboard.measures import FIRST_TOKEN, MEASURES
from chatapp.admin.rights import viewer
from chatapp.core import csvtext
from chatapp.figures import now, report, standings, summing
from chatapp.figures.periods import Period
from chatapp.figures.sums import Sums, total
from chatapp.models import User
from chatapp.models.transactions import reading

CATCH_UP_SECONDS = 0.5


def may_see(request: HttpRequest) -> bool:
    return isinstance(request.user, User) and request.user.has_role(
        User.Role.ADMINISTRATOR, User.Role.ANALYST
    )


def page(site: AdminSite, request: HttpRequest) -> HttpResponse:
    form = _form(request)
    context: dict[str, Any] = {"title": "Dashboard", "form": form, "presets": PRESETS, "groupings": GROUPINGS}
    if choice := form.choice():
        behind = not summing.catch_up(CATCH_UP_SECONDS)
        preset = form.cleaned_data["days"] or (choice.period == Period.latest(DAYS) and DAYS)
        context |= {"choice": choice, "behind": behind, "preset": preset, "now": now.runs(choice.tenant_id)}
        with reading():
            context |= (_over_time if choice.is_by_day else _ranked)(viewer(request), choice)
    request.current_app = site.name
    return TemplateResponse(
        request, "admin/chatapp/dashboard/page.html", site.each_context(request) | context
    )


def runs(request: HttpRequest) -> HttpResponse:
    counts = now.runs(_choice(request).tenant_id)
    return HttpResponse(render_to_string("admin/chatapp/dashboard/now.html", {"now": counts}))


def export(request: HttpRequest) -> HttpResponse:
    choice = _choice(request)
    if not summing.catch_up(CATCH_UP_SECONDS):  # A file could not say that it is incomplete.
        message = "The figures are still being added up. Try again in a minute."
        return HttpResponse(message, "text/plain", status=503, headers={"Retry-After": "60"})
    with reading():
        rows = _rows(viewer(request), choice)
    by, first, last = "day" if choice.is_by_day else choice.by, choice.period.first, choice.period.last
    audit.record(
        viewer(request),
        "figures.exported",
        tenant_id=choice.tenant_id,
        by=by,
        first=str(first),
        last=str(last),
        rows=len(rows),
        all_tenants=choice.tenant_id is None,
    )
    disposition = content_disposition_header(True, f"figures-by-{by}-{first}-to-{last}.csv")
    return HttpResponse(
        spreadsheet.content(by, rows), csvtext.CONTENT_TYPE, headers={"Content-Disposition": disposition}
    )


def _form(request: HttpRequest) -> ChoiceForm:
    if not may_see(request):
        raise PermissionDenied
    return ChoiceForm(viewer(request), request.GET)


def _choice(request: HttpRequest) -> Choice:
    if (choice := _form(request).choice()) is None:
        raise BadRequest("There is no such period, tenant or grouping.")
    return choice


def _days(choice: Choice) -> dict[date, Sums]:
    only = () if choice.only is None else (choice.by, choice.only)
    return report.by_day(choice.tenant_id, choice.period, *only)


def _over_time(user: User, choice: Choice) -> dict[str, Any]:
    parts = charts.columns(_days(choice))
    whole = total(sums for _, sums in parts)
    return {
        "whole": whole,
        "charts": [charts.over_time(measure, whole, parts) for measure in MEASURES],
        "unit": "day" if len(parts) == len(choice.period.days()) else "week",
        "table": [(label, [each.headline(sums) for each in MEASURES]) for label, sums in parts[::-1] if sums],
        "subject": choice.only is not None and names.of(user, choice.by, [choice.only])[choice.only],
    }


def _ranked(user: User, choice: Choice) -> dict[str, Any]:
    whole = total(_days(choice).values())
    among = (
        standings.leaders(choice.tenant_id, choice.period, charts.RANKS + 1) if choice.by == "user" else None
    )
    sums = report.by_name(choice.tenant_id, choice.period, choice.by, among)
    leaders = {measure: charts.leaders(measure, sums) for measure in MEASURES}
    report.add_waits(sums, choice.tenant_id, choice.period, choice.by, leaders[FIRST_TOKEN])
    labels = names.of(user, choice.by, {name for some in leaders.values() for name in some})
    return {
        "whole": whole,
        "charts": [charts.ranked(measure, whole, sums, some, labels) for measure, some in leaders.items()],
    }


def _rows(user: User, choice: Choice) -> list[tuple[str, Sums]]:
    if choice.is_by_day:
        return [(str(day), sums) for day, sums in _days(choice).items()]
    sums = report.by_name(choice.tenant_id, choice.period, choice.by)
    report.add_waits(sums, choice.tenant_id, choice.period, choice.by)
    labels = names.of(user, choice.by, sums)
    return [(labels[name], sums[name]) for name in sorted(sums, key=lambda name: labels[name].casefold())]
