"""Test cases: written by hand, or begun from a conversation."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from chatapp import audit
from chatapp.admin.conversation_filters import ChoiceFilter
from chatapp.admin.evaluation import pages
from chatapp.admin.evaluation.case_form import CaseForm
from chatapp.admin.rights import viewer
from chatapp.core.errors import Invalid
from chatapp.core.text import shorten
from chatapp.evaluation import capture, cases
from chatapp.models import Case, CaseResult, CaseSet, Conversation, User
from chatapp.runs import case_copies
from chatapp.runs.supplied.history import digest


class SetFilter(ChoiceFilter):
    title = "test set"
    parameter_name = "set"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        sets = model_admin.admin_site.get_model_admin(CaseSet).get_queryset(request)
        return [(str(key), name) for key, name in sets.values_list("pk", "name")]

    def narrow(self, rows: Any, value: str) -> Any:
        return rows.filter(case_set=value)


class CaseAdmin(pages.OwnPages[Case]):
    roles = [User.Role.ADMINISTRATOR, User.Role.SUPPORT]
    form = CaseForm
    fixed = ["case_set"]
    list_display = ["name", "case_set", "tenant", "checked", "created_at"]
    list_select_related = ["case_set", "tenant"]
    list_filter = [SetFilter, "tenant"]
    search_fields = ["name", "question"]
    ordering = ["-pk"]
    actions = []
    change_form_outer_before_template = "admin/chatapp/case/notes.html"
    change_form_before_template = "admin/chatapp/case/moment.html"

    @admin.display(description="checks")
    def checked(self, case: Case) -> str:
        return shorten("; ".join(map(str, cases.checks_in(case.checks))), 100)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        page.result_list = page.result_list.defer("history", "question", "instructions")
        return page

    def get_fieldsets(self, request: HttpRequest, obj: Case | None = None) -> Any:
        place = ["case_set"] if obj else ["case_set", "new_set"]
        return [
            (None, {"fields": [*place, "name", "question", "checks"]}),
            ("Before the question", {"fields": ["history", "instructions"]}),
        ]

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        """With `?conversation=ID`, and maybe `&message=ID`, the form begins as a copy of that moment."""
        if not self.has_add_permission(request):
            raise PermissionDenied
        if "conversation" not in request.GET:
            return super().add_view(request, form_url, extra_context)
        if (conversation := self._conversation(request, request.GET["conversation"])) is None:
            raise Http404
        # The form is posted for the very moment that it showed, however the conversation goes on.
        moment = request.POST.get("message") or request.GET.get("message")
        try:
            message_id = UUID(moment) if moment else None
            draft = vars(request)["draft"] = capture.draft(conversation, message_id)
        except ValueError:
            raise Http404 from None
        except Invalid as error:
            messages.error(request, f"No test case can be made. {error.message}")
            return redirect("admin:chatapp_conversation_change", conversation.pk)
        copied = digest(draft.case.source_messages)
        if request.POST.get("copied", copied) != copied:
            messages.error(request, "These messages have changed meanwhile. Here they are as they are now.")
            return redirect(request.get_full_path())
        audit.record(viewer(request), "conversation.read", conversation, purpose="to make a test case")
        return super().add_view(request, form_url, {"draft": draft, "copied": copied})

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"case_set": request.GET["case_set"]} if request.GET.get("case_set", "").isdecimal() else {}

    def get_form(
        self, request: HttpRequest, obj: Case | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        form.draft = vars(request).get("draft")
        return form

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> Any:
        if (case := options.get("obj")) and case.source_id:
            context["source"] = self._conversation(request, str(case.source_id))
            if request.method == "GET":
                audit.record(viewer(request), "test_case.read", case)
        return super().render_change_form(request, context, *args, **options)

    def save_model(self, request: HttpRequest, obj: Case, form: Any, change: bool) -> None:
        if not form.case_set.pk:
            form.case_set.save()
        obj.case_set, obj.tenant_id = form.case_set, form.case_set.tenant_id
        obj.save()

    def also_deleted(self, rows: QuerySet[Case]) -> dict[str, int]:
        return pages.counted(CaseResult.objects.filter(case__in=rows))

    def obstacles(self, request: HttpRequest, rows: QuerySet[Case]) -> Iterable[str]:
        return pages.held(rows)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Case]) -> None:
        case_copies.delete_cases(queryset)

    def _conversation(self, request: HttpRequest, key: str) -> Conversation | None:
        conversations = self.admin_site.get_model_admin(Conversation)
        return conversations.get_object(request, key) if conversations.has_view_permission(request) else None
