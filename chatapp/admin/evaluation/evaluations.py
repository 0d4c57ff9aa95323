"""Evaluations: started, followed, stopped and compared."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from unfold.decorators import display
from unfold.widgets import UnfoldAdminSelectWidget

from chatapp.accounts import tester
from chatapp.admin.agent_versions import comparison
from chatapp.admin.evaluation import pages
from chatapp.admin.evaluation.cases import SetFilter
from chatapp.admin.rights import viewer
from chatapp.agents import versions
from chatapp.core.errors import ChatError
from chatapp.evaluation import actions, results
from chatapp.models import Agent, AgentVersion, CaseResult, CaseSet, Evaluation, User

PER_PAGE = 50
OTHERS_OFFERED = 50
_COLOURS = {"Running": "info", "Passed": "success", "Did not pass": "danger", "Stopped": "warning"}


class StartForm(forms.Form):
    case_set = forms.ModelChoiceField(
        CaseSet.objects.none(), label="Test set", widget=UnfoldAdminSelectWidget
    )
    agent = forms.ModelChoiceField(
        Agent.objects.none(),
        required=False,
        empty_label="The set's usual agent",
        widget=UnfoldAdminSelectWidget,
    )

    def offer(self, field: str, rows: QuerySet[Any], *, with_tenants: bool) -> None:
        choice: Any = self.fields[field]
        choice.queryset = rows.select_related("tenant")
        choice.label_from_instance = lambda row: f"{row} ({row.tenant})" if with_tenants else str(row)


class EvaluationAdmin(pages.OwnPages[Evaluation]):
    reading_roles = [User.Role.SUPPORT]
    list_display = ["name", "tenant", "agent_name", "agent_version", "state", "tally", "created_at"]
    list_select_related = ["case_set", "tenant"]
    list_filter = [SetFilter, "status", "tenant"]
    search_fields = ["case_set__name", "agent_name"]
    ordering = ["-pk"]
    actions = ["compare", "stop"]

    @admin.display(description="test set")
    def name(self, evaluation: Evaluation) -> str:
        return evaluation.case_set.name

    @display(description="status", label=_COLOURS)  # type: ignore[untyped-decorator]
    def state(self, evaluation: Any) -> str:
        if evaluation.status != Evaluation.Status.FINISHED:
            return str(evaluation.get_status_display())
        return "Passed" if evaluation.counts.all_passed else "Did not pass"

    @admin.display(description="cases")
    def tally(self, evaluation: Any) -> str:
        return str(evaluation.counts)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        tallies = results.tallies(row.pk for row in page.result_list)
        for row in page.result_list:
            vars(row)["counts"] = tallies[row.pk]
        return page

    def has_change_permission(self, request: HttpRequest, obj: Evaluation | None = None) -> bool:
        return False

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(self.compare_view)
        return [path("compare/", view, name="chatapp_evaluation_compare"), *super().get_urls()]

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = StartForm(request.POST if request.method == "POST" else None, initial=request.GET.dict())
        for field, model in (("case_set", CaseSet), ("agent", Agent)):
            rows = self.admin_site.get_model_admin(model).get_queryset(request)
            form.offer(field, rows, with_tenants=viewer(request).is_superuser)
        if form.is_valid():
            case_set = form.cleaned_data["case_set"]
            try:
                started = actions.start(case_set, form.cleaned_data["agent"], viewer(request))
            except ChatError as error:
                form.add_error("case_set", error.message)
            else:
                return redirect("admin:chatapp_evaluation_change", started.pk)
        return self.page(request, "start", "Run a test set", form=form, account=tester.EXTERNAL_ID)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        evaluation = self.row(request, object_id)
        if request.method == "POST":
            raise PermissionDenied
        rows = results.of(evaluation)
        if only_faults := "faults" in request.GET:
            rows = rows.filter(status__in=["failed", "error"])
        page = Paginator(rows, PER_PAGE).get_page(request.GET.get("page"))
        others = evaluation.case_set.evaluations.exclude(pk=evaluation.pk).order_by("-pk")
        return self.page(
            request,
            "page",
            str(evaluation),
            original=evaluation,
            tally=results.tallies([evaluation.pk])[evaluation.pk],
            page=page,
            shown=results.shown(list(page)),
            only_faults=only_faults,
            others=others[:OTHERS_OFFERED],
            version=self._version(request, evaluation),
            unreadable=results.unreadable(evaluation) if self.manages(request) else [],
            account=tester.EXTERNAL_ID,
        )

    def compare_view(self, request: HttpRequest) -> HttpResponse:
        chosen = (self.row(request, request.GET.get(key, "")) for key in ("one", "other"))
        before, after = sides = sorted(chosen, key=lambda each: each.pk)
        if before.case_set_id != after.case_set_id or before == after:
            messages.error(request, "Choose two evaluations of the same set.")
            return redirect("admin:chatapp_evaluation_changelist")
        pairs = results.pairs(before, after)
        page = Paginator(pairs, PER_PAGE).get_page(request.GET.get("page"))
        on_page = [each for pair in page for each in (pair.before, pair.after) if each]
        shown: dict[CaseResult | None, results.Shown] = {each.result: each for each in results.shown(on_page)}
        tallies, (old, new) = (
            results.tallies([before.pk, after.pk]),
            (self._version(request, e) for e in sides),
        )
        return self.page(
            request,
            "compare",
            f"Comparing {before.case_set}",
            sides=[(before, tallies[before.pk], old), (after, tallies[after.pk], new)],
            changes=Counter(pair.change for pair in pairs),
            page=page,
            rows=[(pair, [shown.get(pair.before), shown.get(pair.after)]) for pair in page],
            differences=comparison(*(versions.read(each.snapshot) for each in (old, new)))
            if old and new
            else None,
        )

    @admin.action(description="Compare the two selected evaluations", permissions=["view"])
    def compare(self, request: HttpRequest, queryset: QuerySet[Evaluation]) -> HttpResponse | None:
        with suppress(ValueError):
            one, other = queryset.values_list("pk", flat=True)[:3]
            return redirect(f"{reverse('admin:chatapp_evaluation_compare')}?one={one}&other={other}")
        messages.error(request, "Choose two evaluations of the same set.")
        return None

    @admin.action(description="Stop selected evaluations", permissions=["add"])
    def stop(self, request: HttpRequest, queryset: QuerySet[Evaluation]) -> None:
        stopped = 0
        for evaluation in queryset.filter(status="running"):
            if actions.stop(evaluation.pk, "An administrator stopped it."):
                self.log_change(request, evaluation, "Stopped.")
                stopped += 1
        messages.success(request, f"Stopped {self.counted(stopped)}." if stopped else "Nothing was running.")

    def also_deleted(self, rows: QuerySet[Evaluation]) -> dict[str, int]:
        return pages.counted(CaseResult.objects.filter(evaluation__in=rows))

    def obstacles(self, request: HttpRequest, rows: QuerySet[Evaluation]) -> Iterable[str]:
        return pages.held(rows)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Evaluation]) -> None:
        actions.delete(queryset)

    def _version(self, request: HttpRequest, evaluation: Evaluation) -> AgentVersion | None:
        """Only for those who may see how agents are set up."""
        if not self.admin_site.get_model_admin(AgentVersion).has_view_permission(request):
            return None
        return AgentVersion.objects.filter(agent=evaluation.agent_id, number=evaluation.agent_version).first()
