"""The form for an MCP server. It guards two things: the stored secrets, and the private network."""

import shlex
from collections.abc import Callable
from typing import Any

from django import forms
from django.utils.html import format_html
from unfold.widgets import (
    UnfoldAdminCheckboxSelectMultipleWidget,
    UnfoldAdminTextareaWidget,
    UnfoldBooleanSwitchWidget,
)

from chatapp.admin import private_addresses
from chatapp.admin.secret_fields import SecretsForm
from chatapp.core.errors import Invalid
from chatapp.core.text import shorten
from chatapp.models import McpServer
from chatapp.tools.mcp import secrets, servers
from chatapp.tools.mcp.headers import CHARS

DESCRIPTION_CHARS = 300


def tool_labels(server: McpServer) -> list[tuple[str, str]]:
    """The server's own name for each tool, and a label with the name that agents use."""
    label = '<span class="mcp-tool"><code>{}</code> <span class="quiet">{}</span></span>'
    return [
        (name, format_html(label, tool.name, shorten(tool.spec.description, DESCRIPTION_CHARS)))
        for name, tool in servers.tools(server).items()
    ]


class _NeverShown(UnfoldAdminTextareaWidget):  # type: ignore[misc]
    def format_value(self, value: object) -> None:
        return None


class _Secrets(forms.CharField):
    def __init__(self, read: Callable[[str], dict[str, str]], help_text: str) -> None:
        widget = _NeverShown({"rows": 3, "autocomplete": "off", "spellcheck": "false"})
        help_text += " Stored encrypted, and never shown again."
        super().__init__(required=False, max_length=CHARS, widget=widget, help_text=help_text)
        self._read = read

    def clean(self, value: Any) -> dict[str, str]:
        try:
            return self._read(super().clean(value))
        except Invalid as error:
            raise forms.ValidationError(error.message) from None


class McpServerForm(SecretsForm[McpServer]):
    """`McpServerAdmin.get_fieldsets` decides which fields a viewer has. The others cannot be posted."""

    secret_fields = {"headers": "this", "environment": "this"}
    headers = _Secrets(secrets.read_headers, "One a line, such as “Authorization: Bearer TOKEN”.")
    environment = _Secrets(secrets.read_variables, "For the command. One a line, such as “API_KEY=KEY”.")
    remove_secrets = forms.BooleanField(required=False, widget=UnfoldBooleanSwitchWidget)
    trusted_tools = forms.MultipleChoiceField(
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text="A ticked tool runs without asking. Each agent's own form says which tools it may call.",
    )

    offered: list[str]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields = {name: field for name, field in self.fields.items() if name in self.offered}
        if trusted := self.fields.get("trusted_tools"):
            trusted.choices = tool_labels(self.instance)  # type: ignore[attr-defined]
        if "url" in self.fields and "command" not in self.fields:
            self.fields["url"].required = True
        self._stored_in = "environment" if self.instance.command else "headers"
        if remove := self.fields.get("remove_secrets"):
            remove.label = f"Remove the stored {self._stored_in}"
            self.fields[
                self._stored_in
            ].help_text = (
                "Stored, and never shown. Leave empty to keep them, or type all of them anew, one a line."
            )

    def clean_command(self) -> str:
        command: str = self.cleaned_data["command"]
        try:
            shlex.split(command)
        except ValueError as error:
            raise forms.ValidationError(f"The command cannot be read: {str(error).lower()}.") from None
        return command

    def clean(self) -> None:
        super().clean()
        self._check_name()
        if "url" in self.fields and not self.errors.keys() & {"url", "command"}:
            self._check_target()
            self._check_secrets()

    def save(self, commit: bool = True) -> McpServer:
        typed = self.cleaned_data.get("headers") or self.cleaned_data.get("environment") or {}
        if typed or self.cleaned_data.get("remove_secrets"):
            self.instance.encrypted_secrets = secrets.seal(typed)
        if self._moved():
            self.instance.listed_at = None
        return super().save(commit)

    def _moved(self) -> bool:
        return "url" in self.changed_data or "command" in self.changed_data

    def _check_name(self) -> None:
        """Django skips the constraint for staff, whose form has no tenant."""
        tenant, name = self.cleaned_data.get("tenant", self.instance.tenant_id), self.cleaned_data.get("name")
        if name and McpServer.objects.filter(tenant=tenant, name=name).exists():
            self.add_error("name", "An MCP server with this name already exists.")

    def _check_target(self) -> None:
        if bool(self.cleaned_data["url"]) == bool(self.cleaned_data.get("command")):
            self.add_error("url", "Give either an address or a command.")
        elif self.cleaned_data["url"] and (problem := private_addresses.problem(self)):
            self.add_error("url", problem)

    def _check_secrets(self) -> None:
        kind, other = ("headers", "environment")
        if self.cleaned_data.get("command"):
            kind, other = other, kind
        if self.cleaned_data.get(other):
            self.add_error(other, "Headers go with an address, and an environment with a command.")
        typed, removing = self.cleaned_data.get(kind), self.cleaned_data.get("remove_secrets")
        if typed and removing:
            self.add_error("remove_secrets", "Either type new ones or remove the old.")
        # Or whoever may edit the address could have the stored headers sent to a server of their own.
        keeping = self.instance.encrypted_secrets and not (typed or removing or kind in self.errors)
        if keeping and "url" in self.changed_data:
            self.add_error(
                kind, f"The address has changed: replace the stored {self._stored_in}, or remove them."
            )
