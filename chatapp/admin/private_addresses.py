"""Rows with an address that the server will call, and the guard of the private network."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.admin.rights import M, viewer
from chatapp.core import http
from chatapp.core.errors import ChatError, Forbidden, Invalid
from chatapp.providers import vendors


class AddressedAdmin(ConsoleAdmin[M]):
    """Whoever can edit a row with `allow_private` can reach into the private network: a superuser alone."""

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        if getattr(obj, "allow_private", False) and not viewer(request).is_superuser:
            return False
        return super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return self.has_change_permission(request, obj)

    def obstacles(self, request: HttpRequest, rows: QuerySet[M]) -> Iterator[str]:
        for row in rows:
            if not self.has_delete_permission(request, row):
                yield f"“{row}” may use a private address, so it is a superuser's to delete."


def judge(request: HttpRequest, field: str) -> None:
    """Resolve the posted address, and keep the verdict for the form.

    Django validates a form inside the write transaction, where a slow DNS would hold up every answer.
    """
    vars(request)["address_refusal"] = _refusal(request.POST.get(field, "").strip())


def problem(form: ConsoleForm[Any]) -> str:
    """Why the form cannot take the posted address, if it cannot."""
    match vars(form.request)["address_refusal"]:
        case Forbidden() if form.cleaned_data.get("allow_private"):
            return ""
        case Forbidden() if switch := form.fields.get("allow_private"):
            return f"This is a private or local address. To use it, turn on “{switch.label}”."
        case ChatError() as refusal:
            return refusal.message
    return ""


def _refusal(address: str) -> ChatError | None:
    if vendors.PLACEHOLDER in address.upper():
        return Invalid(f"Put the name of your resource in place of {vendors.PLACEHOLDER}.")
    try:
        http.check_url(address, allow_private=False)
    except (Invalid, Forbidden) as error:
        return error
    return None
