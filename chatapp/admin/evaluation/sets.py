"""Test sets: their cases, their latest evaluations, and their files."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.http import content_disposition_header
from unfold.widgets import UnfoldAdminSelectWidget

from chatapp.admin.base import ConsoleForm
from chatapp.admin.evaluation import pages
from chatapp.admin.rights import viewer
from chatapp.core.errors import ChatError
from chatapp.evaluation import actions, files, loading, results
from chatapp.models import Agent, Case, CaseResult, CaseSet, ChatModel, Evaluation, Tenant, User
from chatapp.runs import case_copies

EVALUATIONS_SHOWN = 5


class SetForm(ConsoleForm[CaseSet]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: Any = self.fields
        self._tenant_id = self.instance.tenant_id
        if "tenant" in fields:
            with suppress(forms.ValidationError):  # The field will say so.
                self._tenant_id = fields["tenant"].clean(self["tenant"].value()).pk
        fields["agent"].queryset = Agent.objects.filter(tenant=self._tenant_id)
        fields["agent"].empty_label = Agent.DEFAULT
        fields["judge"].queryset = ChatModel.objects.offered_to(self._tenant_id).select_related("provider")
        fields["judge"].empty_label = "The default model"
        fields["judge"].label_from_instance = lambda model: f"{model.name} ({model.provider})"
        if not viewer(self.request).has_role(User.Role.ADMINISTRATOR):
            for key in ("agent", "judge"):  # Support may not learn what else there is, nor spend on it.
                fields[key].disabled = True
                fields[key].queryset = fields[key].queryset.filter(pk=getattr(self.instance, f"{key}_id"))

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if CaseSet.objects.filter(tenant=self._tenant_id, name=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(f"There is already a set named “{name}”.")
        return name


class FileForm(forms.Form):
    tenant = forms.ModelChoiceField(Tenant.objects.all(), widget=UnfoldAdminSelectWidget, empty_label=None)
    file = forms.FileField(help_text="YAML, as Export writes it. A case replaces the one of the same name.")


class CaseSetAdmin(pages.OwnPages[CaseSet]):
    roles = [User.Role.ADMINISTRATOR, User.Role.SUPPORT]
    form = SetForm
    list_display = ["name", "tenant", "size", "agent", "latest"]
    list_select_related = ["tenant", "agent"]
    list_filter = ["tenant"]
    search_fields = ["name", "description"]
    fields = ["tenant", "name", "description", "agent", "judge"]
    actions = ["export"]
    list_before_template = "admin/chatapp/caseset/buttons.html"
    change_form_outer_before_template = "admin/chatapp/caseset/notes.html"

    @admin.display(description="cases")
    def size(self, case_set: Any) -> int:
        return case_set.size or 0

    @admin.display(description="latest evaluation")
    def latest(self, case_set: Any) -> str:
        return str(case_set.tally or "–")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        sizes = Case.objects.filter(case_set=OuterRef("pk")).values("case_set").annotate(n=Count("pk"))
        newest = Evaluation.objects.filter(case_set=OuterRef("pk")).order_by("-pk").values("pk")[:1]
        shown = CaseSet.objects.filter(pk__in=[row.pk for row in page.result_list])
        found = {
            key: rest for key, *rest in shown.values_list("pk", Subquery(sizes.values("n")), Subquery(newest))
        }
        tallies = results.tallies(key for _, key in found.values() if key)
        for row in page.result_list:
            size, key = found.get(row.pk, (0, None))
            vars(row).update(size=size, tally=tallies.get(key))
        return page

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(self.load_view)
        return [path("load/", view, name="chatapp_caseset_load"), *super().get_urls()]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> Any:
        if case_set := options.get("obj"):
            latest = list(case_set.evaluations.order_by("-pk")[:EVALUATIONS_SHOWN])
            tallies = results.tallies(each.pk for each in latest)
            context["evaluations"] = [(each, tallies[each.pk]) for each in latest]
            context["size"] = case_set.cases.count()
            context["may_run"] = self.admin_site.get_model_admin(Evaluation).has_add_permission(request)
        return super().render_change_form(request, context, *args, **options)

    def load_view(self, request: HttpRequest) -> HttpResponse:
        if not viewer(request).has_role(User.Role.ADMINISTRATOR):
            raise PermissionDenied
        data, uploads = (request.POST, request.FILES) if request.method == "POST" else (None, None)
        form = FileForm(data, uploads, initial={"tenant": viewer(request).tenant_id})
        if not viewer(request).is_superuser:
            del form.fields["tenant"]
        if form.is_valid():
            upload, tenant = (
                form.cleaned_data["file"],
                form.cleaned_data.get("tenant", viewer(request).tenant),
            )
            try:
                loaded = loading.load(
                    {Path(upload.name): upload.read(files.FILE_BYTES + 1)}, tenant, viewer(request)
                )
            except ChatError as error:
                form.add_error("file", error.message.splitlines())
            else:
                messages.success(request, " ".join(f"{each}." for each in loaded))
                return redirect("admin:chatapp_caseset_changelist")
        return self.page(request, "load", "Load test sets", form=form)

    @admin.action(description="Export selected test sets as YAML", permissions=["change"])
    def export(self, request: HttpRequest, queryset: QuerySet[CaseSet]) -> HttpResponse | None:
        sets = list(queryset)
        if len({each.tenant_id for each in sets}) != 1:
            messages.error(request, "Choose the sets of one tenant: a file is loaded into one.")
            return None
        return HttpResponse(
            loading.export(sets, viewer(request)),
            content_type="application/yaml; charset=utf-8",
            headers={"Content-Disposition": content_disposition_header(True, "cases.yaml")},
        )

    def has_delete_permission(self, request: HttpRequest, obj: CaseSet | None = None) -> bool:
        """Its evaluations go with it, and those are administrators'."""
        return super().has_delete_permission(request, obj) and viewer(request).has_role(
            User.Role.ADMINISTRATOR
        )

    def also_deleted(self, rows: QuerySet[CaseSet]) -> dict[str, int]:
        return {
            "test cases": Case.objects.filter(case_set__in=rows).count(),
            "evaluations": Evaluation.objects.filter(case_set__in=rows).count(),
            **pages.counted(CaseResult.objects.filter(case__case_set__in=rows)),
        }

    def obstacles(self, request: HttpRequest, rows: QuerySet[CaseSet]) -> Iterable[str]:
        return pages.held(rows)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[CaseSet]) -> None:
        actions.delete(Evaluation.objects.filter(case_set__in=queryset))
        case_copies.delete_cases(Case.objects.filter(case_set__in=queryset))
        queryset.delete()
