"""Form fields that are written and never shown."""

from collections.abc import Mapping

from django import forms
from django.core.validators import RegexValidator
from unfold.widgets import UnfoldAdminPasswordWidget

from chatapp.admin.base import ConsoleForm
from chatapp.admin.rights import M

KEY_CHARS = 8_000


def key_field(help_text: str) -> forms.CharField:
    return forms.CharField(
        label="API key",
        required=False,
        max_length=KEY_CHARS,
        validators=[RegexValidator(r"\A[ -~]*\Z", "A key holds only ASCII letters, digits and symbols.")],
        widget=UnfoldAdminPasswordWidget({"autocomplete": "new-password"}),
        help_text=help_text,
    )


class SecretsForm(ConsoleForm[M]):
    secret_fields: Mapping[str, str] = {"api_key": "the key"}
    """Each with what an error calls it."""

    def full_clean(self) -> None:
        super().full_clean()
        for name, called in self.secret_fields.items():
            if self.errors and self.cleaned_data.get(name):
                self.add_error(name, f"Type {called} again: it is never sent back to the browser.")
