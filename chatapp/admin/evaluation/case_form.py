"""A test case's form. It keeps the same rules as a set's file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django import forms
from unfold.widgets import UnfoldAdminTextareaWidget, UnfoldAdminTextInputWidget

from chatapp.admin.agent_form import TextField
from chatapp.admin.base import ConsoleForm
from chatapp.admin.evaluation.rows import ChecksField, HistoryField
from chatapp.core import limits
from chatapp.core.errors import Invalid
from chatapp.evaluation import cases
from chatapp.evaluation.capture import Draft
from chatapp.evaluation.cases import Kind
from chatapp.models import Case, CaseSet

FIRST_SET = "Regressions"


class SetChoice(forms.Form):
    """For a form with a `case_set`: one of those that exist, or else a new one."""

    new_set = forms.CharField(
        label="Name of a new set",
        required=False,
        max_length=limits.NAME_CHARS,
        widget=UnfoldAdminTextInputWidget,
    )

    def offer_sets(self, sets: Any, agent_id: int | None) -> None:
        choice: Any = self.fields["case_set"]
        choice.queryset, choice.required, choice.empty_label = sets, False, "A new set"
        newest = sets.order_by("-pk")
        if not self.initial.get("case_set") and (
            likely := newest.filter(agent=agent_id).first() or newest.first()
        ):
            self.initial["case_set"] = likely.pk
        if not self.initial.get("case_set"):
            self.initial["new_set"] = FIRST_SET

    def chosen_set(self, tenant_id: int, agent_id: int | None, more: int) -> CaseSet | None:
        """A new one is not saved yet. None comes with an error."""
        if self.errors.keys() & {"case_set", "new_set"}:
            return None
        chosen: CaseSet | None = self.cleaned_data["case_set"]
        if not (chosen or (name := self.cleaned_data["new_set"])):
            self.add_error("new_set", "Name the new set, or choose one that exists.")
            return None
        chosen = chosen or CaseSet.objects.filter(tenant=tenant_id, name=name).first()
        chosen = chosen or CaseSet(tenant_id=tenant_id, name=name, agent_id=agent_id)
        with refusing(self, "case_set"):
            cases.check_room(chosen, more)
            return chosen
        return None


class CaseForm(SetChoice, ConsoleForm[Case]):
    draft: Draft | None = None
    name = forms.CharField(
        required=False,
        max_length=limits.NAME_CHARS,
        widget=UnfoldAdminTextInputWidget,
        help_text="Leave empty for the question's first words.",
    )
    question = TextField(max_length=cases.QUESTION_CHARS, widget=UnfoldAdminTextareaWidget({"rows": 4}))
    instructions = TextField(
        required=False,
        max_length=limits.INSTRUCTIONS_CHARS,
        widget=UnfoldAdminTextareaWidget({"rows": 2}),
        help_text="A user's own, for this conversation. An agent that takes none is not given them.",
    )
    history = HistoryField()
    checks = ChecksField()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if self.draft:
            kwargs["instance"] = self.draft.case
        super().__init__(*args, **kwargs)
        case = self.instance
        fields: Any = self.fields
        self._agent_id = self.draft.conversation.agent_id if self.draft else None
        if "case_set" in fields:
            sets = fields["case_set"].queryset
            if self.draft:
                case.tenant_id = self.draft.conversation.tenant_id
                sets = sets.filter(tenant=case.tenant_id)
            self.offer_sets(sets, self._agent_id)
            with suppress(forms.ValidationError):  # The field will say so.
                if chosen := fields["case_set"].clean(self["case_set"].value()):
                    case.tenant_id = chosen.tenant_id
        checks = cases.checks_in(case.checks)
        # A case may keep a tool that has gone from the server, so that an edit does not cost it the check.
        kept = [check.value for check in checks if check.kind in (Kind.TOOL_CALLED, Kind.TOOL_NOT_CALLED)]
        fields["checks"].tools = [*cases.callable_tools(case.tenant_id), *kept]
        begun = [] if case.pk else [(Kind.CONTAINS, "")]
        self.initial["checks"] = [*begun, *((check.kind, check.value) for check in checks)]
        self.initial["history"] = fields["history"].offer(cases.turns_in(case.history))

    def clean_checks(self) -> Any:
        with refusing(self, "checks"):
            cases.check_count(self.cleaned_data["checks"])
        return cases.stored(self.cleaned_data.get("checks", ()))

    def clean_history(self) -> Any:
        return cases.stored(self.cleaned_data["history"])

    def clean(self) -> None:
        case, typed = self.instance, self.cleaned_data
        self.case_set = case.case_set if case.pk else self.chosen_set(case.tenant_id, self._agent_id, 1)
        typed.pop("case_set", None)  # It may be new, and is given to the case once it is saved.
        others = Case.objects.filter(case_set=self.case_set and self.case_set.pk).exclude(pk=case.pk)
        taken = set(others.values_list("name", flat=True))
        if typed.get("name") in taken:
            self.add_error("name", f"The set already has a case named “{typed['name']}”.")
        elif typed.get("name") == "":
            typed["name"] = cases.name_for(typed.get("question", "?"), taken)


@contextmanager
def refusing(form: forms.BaseForm, field: str) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        form.add_error(field, error.message)
