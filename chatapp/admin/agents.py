"""Agents, within the same bounds as those from a file."""

import json
from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminTextareaWidget

from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.agents import files
from chatapp.core import jsontext
from chatapp.core.errors import Invalid
from chatapp.models import Agent, ChatModel
from chatapp.tools import registry

PARAMS_CHARS = 100_000


class TextField(forms.CharField):
    def to_python(self, value: Any) -> str:
        """Browsers send each line break as two characters."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class AgentForm(ConsoleForm[Agent]):
    tools = forms.MultipleChoiceField(required=False, widget=UnfoldAdminCheckboxSelectMultipleWidget)
    examples = TextField(
        required=False,
        widget=UnfoldAdminTextareaWidget({"rows": 5}),
        help_text="Prompts offered on an empty page, one a line.",
    )
    params = TextField(
        label="Other parameters",
        required=False,
        max_length=PARAMS_CHARS,
        widget=UnfoldAdminTextareaWidget({"rows": 3}),
        help_text='A JSON object, passed to the provider as it is. For example: {"top_p": 0.9}',
    )

    class Meta:
        field_classes = {"instructions": TextField}
        help_texts = {"temperature": "From 0 to 2. Leave empty for the provider's own."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        agent, available = self.instance, registry.available()
        # A tool that this server lacks stays on offer, so that saving does not silently drop it.
        absent = [(name, f"{name} (not on this server)") for name in agent.tools if name not in available]
        self.fields["tools"].choices = [*((name, name) for name in available), *absent]  # type: ignore[attr-defined]
        self.initial["examples"] = "\n".join(" ".join(example.splitlines()) for example in agent.examples)
        self.initial["params"] = (
            json.dumps(agent.params, indent=2, ensure_ascii=False) if agent.params else ""
        )
        choice: Any = self.fields["model"]
        choice.empty_label = "The default model"
        choice.label_from_instance = lambda model: f"{model.name} ({model.provider})"
        choice.error_messages["invalid_choice"] = "That model is not offered to this agent's tenant."
        choice.queryset = ChatModel.objects.offered_to(self._tenant_id()).select_related("provider")

    def _tenant_id(self) -> int:
        if self.is_bound and "tenant" in self.fields:
            try:
                return int(self.fields["tenant"].clean(self["tenant"].data).pk)
            except forms.ValidationError:
                pass  # The field will say so.
        return self.instance.tenant_id

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if Agent.objects.filter(tenant=self._tenant_id(), name=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(f"There is already an agent named “{name}”.")
        return name

    def clean_tools(self) -> list[str]:
        return list(dict.fromkeys(self.cleaned_data["tools"]))

    def clean_examples(self) -> list[str]:
        if "examples" not in self.changed_data:  # One from a file may span lines.
            return list(self.instance.examples)
        examples = [line.strip() for line in self.cleaned_data["examples"].split("\n") if line.strip()]
        if len(examples) > files.EXAMPLES:
            raise forms.ValidationError(f"There are {len(examples):,}; the limit is {files.EXAMPLES}.")
        if any(len(example) > files.EXAMPLE_CHARS for example in examples):
            raise forms.ValidationError(f"An example holds up to {files.EXAMPLE_CHARS:,} characters.")
        return examples

    def clean_params(self) -> dict[str, Any]:
        text = self.cleaned_data["params"] or "{}"
        try:
            params = jsontext.parse_object(text)
        except Invalid as error:
            raise forms.ValidationError(error.message) from None
        if params != json.loads(text):  # The reader has had to replace something.
            raise forms.ValidationError("It holds a NUL or half of a surrogate pair, which cannot be stored.")
        return params


class AgentAdmin(ConsoleAdmin[Agent]):
    form = AgentForm
    list_display = ["name", "tenant", "description", "answered_by", "tool_names"]
    list_select_related = ["tenant", "model"]
    list_filter = ["tenant"]
    search_fields = ["name", "description"]
    fieldsets = [
        (None, {"fields": ["tenant", "name", "description", "instructions", "model", "tools", "examples"]}),
        ("Limits", {"fields": ["max_rounds", "time_limit", "max_tokens"]}),
        ("Parameters", {"fields": ["temperature", "params"]}),
    ]

    @admin.display(description="model")
    def answered_by(self, agent: Agent) -> str:
        return agent.model.name if agent.model else "Default"

    @admin.display(description="tools")
    def tool_names(self, agent: Agent) -> str:
        return ", ".join(agent.tools)

    def get_readonly_fields(self, request: HttpRequest, obj: Agent | None = None) -> Any:
        return super().get_readonly_fields(request, obj) + (["name"] if _is_assistant(obj) else [])

    def has_delete_permission(self, request: HttpRequest, obj: Agent | None = None) -> bool:
        return super().has_delete_permission(request, obj) and not _is_assistant(obj)

    def obstacles(self, request: HttpRequest, rows: QuerySet[Agent]) -> Iterator[str]:
        if rows.filter(name=Agent.DEFAULT).exists():
            yield f"The agent “{Agent.DEFAULT}” answers whenever no other is chosen."


def _is_assistant(agent: Agent | None) -> bool:
    return bool(agent and agent.name == Agent.DEFAULT)
