"""The sites whose pages may call the API with a tenant's tokens."""

from django import forms

from chatapp.accounts import origins
from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.core.errors import Invalid
from chatapp.models import AllowedOrigin


class AllowedOriginForm(ConsoleForm[AllowedOrigin]):
    def clean_origin(self) -> str:
        try:
            return origins.normalise(self.cleaned_data["origin"])
        except Invalid as error:
            raise forms.ValidationError(error.message) from None

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        tenant_id = data["tenant"].pk if "tenant" in data else self.instance.tenant_id
        others = AllowedOrigin.objects.filter(tenant=tenant_id).exclude(pk=self.instance.pk)
        if not self.errors and others.filter(origin=data["origin"]).exists():
            self.add_error("origin", "This origin is allowed already.")


class AllowedOriginAdmin(ConsoleAdmin[AllowedOrigin]):
    form = AllowedOriginForm
    fields = ["tenant", "origin"]
    list_display = ["origin", "tenant"]
    list_select_related = ["tenant"]
    list_filter = ["tenant"]
    search_fields = ["origin"]
    list_before_template = "admin/chatapp/allowedorigin/notes.html"
