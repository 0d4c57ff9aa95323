"""What all of the console's lists and forms have in common."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.admin import ShowFacets
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.utils import model_ngettext
from django.contrib.admin.views.main import SEARCH_VAR
from django.contrib.admin.widgets import (
    AutocompleteSelect,
    AutocompleteSelectMultiple,
    RelatedFieldWidgetWrapper,
)
from django.core.exceptions import BadRequest, ValidationError
from django.db import IntegrityError
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from unfold.admin import ModelAdmin as ThemedAdmin

from chatapp.admin.auditing import Audited
from chatapp.admin.deletion import CountedDeletion
from chatapp.admin.paging import QuickLists
from chatapp.admin.rights import M, TenantRights, viewer
from chatapp.core import limits


class ConsoleForm(forms.ModelForm[M]):
    request: HttpRequest

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A new row starts in the viewer's tenant. Staff have no field to choose another.
        if self.instance.pk is None and hasattr(self.instance, "tenant_id"):
            self.instance.tenant_id = viewer(self.request).tenant_id
            self.initial["tenant"] = self.initial.get("tenant") or self.instance.tenant_id


class Autocomplete(AutocompleteSelect):
    def optgroups(self, name: str, value: Sequence[str], attr: Any = None) -> Any:
        """Django would look up whatever was posted, and crash on what is no ID."""
        return super().optgroups(name, [key for key in value if key.isdecimal() and len(key) < 19], attr)


class AutocompleteSeveral(Autocomplete, AutocompleteSelectMultiple):
    pass


class SeveralRows(forms.ModelMultipleChoiceField[Any]):
    def clean(self, value: Any) -> Any:
        try:
            return super().clean(value)
        except OverflowError:  # On SQLite, for an ID past 64 bits.
            raise ValidationError("Choose among those that are offered.") from None


class ConsoleAdmin(TenantRights[M], CountedDeletion[M], Audited[M], QuickLists[M], ThemedAdmin):  # type: ignore[misc]
    form: type[ConsoleForm[Any]] = ConsoleForm
    fixed: Sequence[str] = ("tenant",)
    """Fields that are chosen once, when a row is added."""
    list_per_page = 50
    show_facets = ShowFacets.NEVER
    empty_value_display = "–"

    def get_form(
        self, request: HttpRequest, obj: M | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        return type(form.__name__, (form,), {"request": request})

    def get_readonly_fields(self, request: HttpRequest, obj: M | None = None) -> Any:
        return [*self.readonly_fields, *(self.fixed if obj else ())]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name in self.autocomplete_fields:
            widget = AutocompleteSeveral if db_field.many_to_many else Autocomplete
            kwargs["widget"] = widget(db_field, self.admin_site)
        if db_field.many_to_many:
            kwargs.setdefault("form_class", SeveralRows)
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and isinstance(field.widget, RelatedFieldWidgetWrapper):
            field.widget = field.widget.widget  # A plain choice, with no pop-ups to add or change one.
        return field

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        filters = (values for name, values in request.GET.lists() if name != SEARCH_VAR)
        if any("\0" in value for values in filters for value in values):
            raise BadRequest("A filter cannot hold NUL.")  # PostgreSQL would raise on it.
        return super().changelist_view(request, *args, **kwargs)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except IntegrityError:  # Someone took the name after the form had checked it. Now it will say so.
            return super().changeform_view(request, *args, **kwargs)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[M], search_term: str
    ) -> tuple[QuerySet[M], bool]:
        phrase = search_term.strip()
        if len(phrase) > limits.SEARCH_CHARS or "\0" in phrase:
            messages.error(request, f"A search holds up to {limits.SEARCH_CHARS:,} characters, and no NUL.")
            return queryset.none(), False
        return (queryset.filter(self.matching(phrase)) if phrase else queryset), False

    def matching(self, phrase: str) -> Q:
        return Q(*((f"{field}__icontains", phrase) for field in self.search_fields), _connector=Q.OR)

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse | None:
        """A row's own page posts its buttons here too, with `_return`, to be led back to it."""
        try:
            chosen = [self.opts.pk.to_python(key) for key in request.POST.getlist(ACTION_CHECKBOX_NAME)]
            for key in chosen:
                self.opts.pk.run_validators(key)
        except ValidationError:
            raise BadRequest("The selection holds a malformed ID.") from None
        response = super().response_action(request, *args, **kwargs)
        if "_return" in request.POST and isinstance(response, HttpResponseRedirect):
            return redirect(f"admin:chatapp_{self.opts.model_name}_change", chosen[0])
        return response

    def counted(self, count: int) -> str:
        return f"{count:,} {model_ngettext(self.opts, count)}"
