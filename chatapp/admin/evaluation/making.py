"""“Make a test case”, for the lists of conversations and of ratings."""

from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from unfold.widgets import UnfoldAdminSelectWidget

from chatapp import audit
from chatapp.admin.evaluation.case_form import SetChoice, refusing
from chatapp.admin.evaluation.rows import ChecksField
from chatapp.admin.rights import M, viewer
from chatapp.core.errors import Invalid
from chatapp.evaluation import capture, cases
from chatapp.models import Case, CaseSet, Conversation, Feedback
from chatapp.models.transactions import writing

MOST_AT_ONCE = 100


class SeveralCasesForm(SetChoice):
    case_set = forms.ModelChoiceField(
        CaseSet.objects.none(), label="Test set", widget=UnfoldAdminSelectWidget
    )
    checks = ChecksField()
    field_order = ["case_set", "new_set", "checks"]

    def __init__(self, data: Any, drafts: list[capture.Draft]) -> None:
        super().__init__(data, initial={"checks": [(cases.Kind.CONTAINS, "")]})
        self._drafts, self._first = drafts, drafts[0].conversation
        self.offer_sets(CaseSet.objects.filter(tenant=self._first.tenant_id), self._first.agent_id)
        checks: Any = self.fields["checks"]
        checks.tools = cases.callable_tools(self._first.tenant_id)

    def clean(self) -> None:
        self._set = self.chosen_set(self._first.tenant_id, self._first.agent_id, len(self._drafts))
        if "checks" not in self.errors:
            with refusing(self, "checks"):
                for each in self._drafts:
                    cases.check_count([*self.cleaned_data["checks"], *each.case.checks])

    def save(self) -> CaseSet:
        assert self._set
        self._set.save()
        taken = set(self._set.cases.values_list("name", flat=True))
        for case in (each.case for each in self._drafts):
            case.case_set, case.name = self._set, cases.name_for(case.question, taken)
            case.checks = [*cases.stored(self.cleaned_data["checks"]), *case.checks]
            case.save()
            taken.add(case.name)
        return self._set


class MakesCases(admin.ModelAdmin[M]):
    """List `make_case` among the actions."""

    def has_case_permission(self, request: HttpRequest) -> bool:
        return self.admin_site.get_model_admin(Case).has_add_permission(request)

    @admin.action(description="Make test cases of selected %(verbose_name_plural)s", permissions=["case"])
    def make_case(self, request: HttpRequest, queryset: QuerySet[M]) -> HttpResponse | None:
        moments = [_moment(row) for row in queryset[: MOST_AT_ONCE + 1]]
        if len(moments) == 1:
            conversation, message_id = moments[0]
            query = {"conversation": conversation.pk} | ({"message": message_id} if message_id else {})
            return redirect(f"{reverse('admin:chatapp_case_add')}?{urlencode(query)}")
        if len(moments) > MOST_AT_ONCE or len({each.tenant_id for each, _ in moments}) != 1:
            messages.error(request, f"Choose up to {MOST_AT_ONCE}, all of one tenant.")
            return None
        drafts, refused = [], []
        for conversation, message_id in moments:
            try:
                drafts.append(capture.draft(conversation, message_id))
            except Invalid as error:
                refused.append(f"“{conversation}”: {error.message}")
        if not drafts:
            messages.error(request, f"No case can be made. {refused[0]}")
            return None
        form = SeveralCasesForm(request.POST if "post" in request.POST else None, drafts)
        if form.is_valid():
            return _save(request, form, drafts)
        context = {"title": "Make test cases", "opts": self.opts, "form": form, "media": form.media}
        context |= {"drafts": drafts, "refused": refused}
        return TemplateResponse(
            request, "admin/chatapp/case/several.html", self.admin_site.each_context(request) | context
        )


def _moment(row: object) -> tuple[Conversation, UUID | None]:
    if isinstance(row, Feedback):
        return row.conversation, row.pk
    assert isinstance(row, Conversation)
    return row, None


def _save(request: HttpRequest, form: SeveralCasesForm, drafts: list[capture.Draft]) -> HttpResponse:
    with writing():
        case_set = form.save()
        for each in drafts:
            audit.record(viewer(request), "conversation.copied", each.conversation, case=each.case.pk)
    messages.success(request, f"Added {len(drafts)} to the set “{case_set}”.")
    return redirect("admin:chatapp_caseset_change", case_set.pk)
