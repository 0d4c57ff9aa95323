"""Agents' versions: what each changed, how each did in evaluations, and rolling back to one."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Max, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.text import capfirst

from chatapp import audit
from chatapp.admin.conversation_filters import AgentFilter
from chatapp.admin.evaluation.pages import OwnPages
from chatapp.admin.rights import viewer
from chatapp.agents import rollback, versions
from chatapp.agents.versions import Snapshot
from chatapp.core.errors import Invalid
from chatapp.core.text import shorten
from chatapp.evaluation import results
from chatapp.models import AgentVersion, Evaluation

OTHERS_OFFERED = 100
_MATCHED_LINES = 1_000
"""Matching longer texts line by line could take minutes."""
_MOST_VERSIONS = 2**31

Lines = list[tuple[str, bool]]
"""Each with whether the other side lacks it."""


@dataclass(frozen=True)
class Difference:
    label: str
    old: Lines
    new: Lines


def comparison(old: Snapshot, new: Snapshot, keys: Iterable[str] | None = None) -> list[Difference]:
    found = []
    for key in versions.differing(old, new) if keys is None else keys:
        sides = [_as_text(key, each[key]).splitlines() for each in (old, new)]
        found.append(Difference(capfirst(versions.label(key)), *_marked(*sides)))
    return found


def _marked(old: list[str], new: list[str]) -> Iterator[Lines]:
    blocks = SequenceMatcher(None, old, new).get_matching_blocks() if len(old + new) <= _MATCHED_LINES else []
    for side, lines in enumerate((old, new)):
        shared = {block[side] + offset for block in blocks for offset in range(block.size)}
        yield [(line, index not in shared) for index, line in enumerate(lines)]


def _as_text(key: str, value: Any) -> str:
    if versions.is_relation(key):
        return "\n".join(each["name"] for each in versions.references(value))
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, list):
        return "\n".join(map(str, value))
    if isinstance(value, dict):
        return json.dumps(value, indent=2, ensure_ascii=False) if value else ""
    return "" if value is None else str(value)


class VersionsOfAgent(AgentFilter):
    def narrow(self, rows: Any, value: str) -> Any:
        return rows.filter(agent__name=value)


class AgentVersionAdmin(OwnPages[AgentVersion]):
    list_display = ["name", "tenant", "changes", "note", "made_by", "created_at"]
    list_select_related = ["agent", "tenant", "author"]
    list_filter = [VersionsOfAgent, "tenant"]
    search_fields = ["agent__name"]
    ordering = ["-pk"]
    actions = ["compare"]

    @admin.display(description="version")
    def name(self, version: AgentVersion) -> str:
        return f"{version}{' (current)' if version.number == version.agent.version else ''}"

    @admin.display(description="what changed")
    def changes(self, version: AgentVersion) -> str:
        return capfirst(shorten(", ".join(map(versions.label, version.changed)), 80)) or "–"

    @admin.display(description="by")
    def made_by(self, version: AgentVersion) -> str:
        return "A superuser" if version.author and version.author.is_superuser else str(version.author or "–")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: AgentVersion | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: AgentVersion | None = None) -> bool:
        return False

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view
        return [
            path("of/<int:agent_id>/<int:number>/", view(self.find_view), name="chatapp_agentversion_find"),
            path(
                "<path:object_id>/roll-back/", view(self.rollback_view), name="chatapp_agentversion_rollback"
            ),
            *super().get_urls(),
        ]

    def find_view(self, request: HttpRequest, agent_id: int, number: int) -> HttpResponse:
        """A run knows its agent and the number."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        rows = self.get_queryset(request)
        if max(agent_id, number) >= _MOST_VERSIONS or not (
            found := rows.filter(agent=agent_id, number=number).first()
        ):
            raise Http404
        return redirect("admin:chatapp_agentversion_change", found.pk)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        version = self.row(request, object_id)
        if request.method == "POST":
            raise PermissionDenied
        others = version.agent.versions.exclude(pk=version.pk).order_by("-number").defer("snapshot")
        other = others.filter(number__lt=version.number).first()
        if (
            "other" in request.GET
            and (other := self.row(request, request.GET["other"])).agent != version.agent
        ):
            raise Http404
        sides = sorted(filter(None, [other, version]), key=lambda each: each.number)
        own = versions.read(version.snapshot)
        return self.page(
            request,
            "page",
            str(version),
            original=version,
            made_by=self.made_by(version),
            other=other,
            others=others[:OTHERS_OFFERED],
            sides=sides,
            differences=comparison(*(versions.read(each.snapshot) for each in sides)) if other else None,
            settings=[(capfirst(versions.label(key)), _as_text(key, value)) for key, value in own.items()],
            evaluated=_evaluated(sides),
        )

    def rollback_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        version = self.row(request, object_id)
        if not self.manages(request):
            raise PermissionDenied
        if request.method == "POST":
            try:
                if request.POST.get("current") != str(version.agent.version):
                    raise Invalid(
                        "The agent has been changed meanwhile. Look again at what rolling back does."
                    )
                agent = rollback.roll_back(version, viewer(request))
            except Invalid as error:
                messages.error(request, error.message)
            else:
                audit.record(
                    viewer(request), "agent.rolled_back", agent, to=version.number, version=agent.version
                )
                messages.success(
                    request,
                    f"“{agent}” is rolled back to version {version.number}, as version {agent.version}.",
                )
                return redirect("admin:chatapp_agentversion_find", agent.pk, agent.version)
        plan = rollback.plan(version)
        return self.page(
            request,
            "rollback",
            f"Roll back to {version}",
            original=version,
            plan=plan,
            differences=comparison(plan.now, plan.then, plan.values),
            left_alone=list(map(versions.label, plan.left_alone)),
        )

    @admin.action(description="Compare the two selected versions", permissions=["view"])
    def compare(self, request: HttpRequest, queryset: QuerySet[AgentVersion]) -> HttpResponse | None:
        chosen = list(queryset.order_by("number")[:3])
        if len(chosen) != 2 or chosen[0].agent_id != chosen[1].agent_id:
            messages.error(request, "Choose two versions of one agent.")
            return None
        return redirect(
            f"{reverse('admin:chatapp_agentversion_change', args=[chosen[1].pk])}?other={chosen[0].pk}"
        )


def _evaluated(sides: list[AgentVersion]) -> list[tuple[str, list[tuple[int, results.Tally] | None]]]:
    """For each set, its latest finished evaluation of each of these versions."""
    numbers = [each.number for each in sides]
    done = Evaluation.objects.filter(agent=sides[0].agent_id, agent_version__in=numbers, status="finished")
    latest = {
        (name, number): key
        for name, number, key in done.values_list("case_set__name", "agent_version").annotate(Max("pk"))
    }
    tallies = results.tallies(latest.values())
    found = {place: (key, tallies[key]) for place, key in latest.items()}
    return [(name, [found.get((name, n)) for n in numbers]) for name in sorted({name for name, _ in latest})]
