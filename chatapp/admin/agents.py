"""Agents: their list, what each lacks, their export and their deletion."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.http import content_disposition_header

from chatapp import audit
from chatapp.admin.agent_form import AgentForm
from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.deletion import NAMES_SHOWN
from chatapp.admin.rights import viewer
from chatapp.agents import export, members, readiness, rules, versions
from chatapp.core.text import shorten
from chatapp.models import Agent, Membership


class AgentAdmin(ConsoleAdmin[Agent]):
    form = AgentForm
    list_display = ["name", "tenant", "kind", "summary", "answered_by", "state"]
    list_select_related = ["tenant", "model"]
    list_filter = ["tenant", "kind"]
    search_fields = ["name", "description"]
    actions = ["export"]
    change_form_outer_before_template = "admin/chatapp/agent/notes.html"
    fieldsets = [
        (None, {"fields": ["tenant", "name", "description", "kind", "instructions", "examples"]}),
        ("What users may do", {"fields": ["selectable", "user_instructions"]}),
        ("Who may use it", {"fields": ["restricted", "groups", "public"]}),
        ("Tools", {"fields": ["tools", "needs_approval"]}),
        ("Documents", {"fields": ["collections", "user_collections", "documents_only"]}),
        ("Team or council", {"fields": ["members", "max_depth", "max_children", "member_time_limit"]}),
        ("Model", {"fields": ["model", "fallback_model", "temperature", "params", "output_schema"]}),
        ("Limits", {"fields": ["max_rounds", "time_limit", "max_tokens"]}),
        (
            "Shields",
            {
                "fields": [
                    "redact",
                    "redact_patterns",
                    "topic",
                    "topic_reply",
                    "topic_model",
                    "topic_fails_open",
                ]
            },
        ),
    ]

    @admin.display(description="description")
    def summary(self, agent: Agent) -> str:
        return shorten(agent.description, 100)

    @admin.display(description="model")
    def answered_by(self, agent: Agent) -> str:
        return agent.model.name if agent.model else "Default"

    @admin.display(description="state")
    def state(self, agent: Any) -> str:
        if agent.lacking:
            return format_html(
                '<span class="lacking" title="{}">Needs setting up</span>', " ".join(agent.lacking)
            )
        return "Ready"

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        for agent, lacking in readiness.lacking_each(page.result_list).items():
            vars(agent)["lacking"] = lacking
        return page

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> Any:
        if shown := options.get("obj"):
            # Fetched anew: a form that was refused has left its values on that one.
            context["lacking"] = readiness.lacking(Agent.objects.get(pk=shown.pk))
        return super().render_change_form(request, context, *args, **options)

    def save_model(self, request: HttpRequest, obj: Agent, form: Any, change: bool) -> None:
        if change:
            versions.catch_up([obj])
        super().save_model(request, obj, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        members.replace(form.instance, form.chosen_members())
        versions.record([form.instance], "Saved in the console", viewer(request))

    @admin.action(description="Export selected agents as YAML")
    def export(self, request: HttpRequest, queryset: QuerySet[Agent]) -> HttpResponse | None:
        agents = list(queryset)
        if len({agent.tenant_id for agent in agents}) != 1:
            messages.error(request, "Choose the agents of one tenant: a file is loaded into one.")
            return None
        audit.record(viewer(request), "agents.exported", agents[0].tenant, agents=agents)
        name = agents[0].name if len(agents) == 1 else "agents"
        return HttpResponse(
            export.text(agents),
            content_type="application/yaml; charset=utf-8",
            headers={"Content-Disposition": content_disposition_header(True, f"{name}.yaml")},
        )

    def get_readonly_fields(self, request: HttpRequest, obj: Agent | None = None) -> Any:
        return super().get_readonly_fields(request, obj) + (
            ["name", "selectable"] if _is_assistant(obj) else []
        )

    def has_delete_permission(self, request: HttpRequest, obj: Agent | None = None) -> bool:
        return super().has_delete_permission(request, obj) and not _is_assistant(obj)

    def obstacles(self, request: HttpRequest, rows: QuerySet[Agent]) -> Iterator[str]:
        if rows.filter(name=Agent.DEFAULT).exists():
            yield f"The agent “{Agent.DEFAULT}” answers whenever no other is chosen."

    def also_deleted(self, rows: QuerySet[Agent]) -> dict[str, int]:
        seats = _seats_left_empty(rows).count()
        return {"seats in teams and councils": seats} if seats else {}

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        names, *rest = super().get_deleted_objects(objs, request)
        for index, agent in enumerate(objs[:NAMES_SHOWN]):
            seats = _seats_left_empty(objs).filter(member=agent).order_by("agent__name")
            if groups := [f"“{name}”" for name in seats.values_list("agent__name", flat=True)]:
                names[index] += f", which is a member of {rules.listed(groups)}"
        return names, *rest


def _seats_left_empty(deleted: QuerySet[Agent]) -> QuerySet[Membership]:
    return Membership.objects.filter(member__in=deleted).exclude(agent__in=deleted)


def _is_assistant(agent: Agent | None) -> bool:
    return bool(agent and agent.name == Agent.DEFAULT)
