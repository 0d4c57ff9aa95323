"""What the forms that grant access have in common."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from chatapp.admin.base import SeveralRows


def ticks(label: str, help_text: str) -> SeveralRows:
    """Its form must `offer` it rows."""
    widget = UnfoldAdminCheckboxSelectMultipleWidget
    return SeveralRows(None, label=label, help_text=help_text, required=False, widget=widget)


def offer(field: Any, rows: QuerySet[Any]) -> None:
    field.queryset = rows
    field.error_messages["invalid_choice"] = (
        f"Choose among this tenant's {rows.model._meta.verbose_name_plural}."
    )


def check_restriction(form: forms.BaseForm) -> None:
    """For a form with `restricted` and `groups`, and perhaps `public`."""
    data = form.cleaned_data
    if data.get("groups") and not data.get("restricted"):
        form.add_error("restricted", "Switch this on, or it is open to everyone whatever the groups.")
    elif data.get("public") and data.get("restricted"):
        form.add_error("public", "Anyone can be a guest, so what is restricted cannot be public too.")
