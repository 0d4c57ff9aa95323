"""An agent's form. It keeps the same rules as an agent file."""

import json
from typing import Any

from django import forms
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminTextareaWidget

from chatapp.admin.access_fields import check_restriction
from chatapp.admin.agent_members import MembersField
from chatapp.admin.base import ConsoleForm
from chatapp.agents import keys, members, rules
from chatapp.core import jsontext
from chatapp.core.errors import Invalid
from chatapp.engine import topic
from chatapp.engine.messages import ASK_AGENT
from chatapp.engine.presets import PRESETS
from chatapp.models import Agent, ChatModel, Collection, Group
from chatapp.tools import catalogue

TYPED_JSON_CHARS = 1_000_000
"""With its indentation. The rules bound the value itself."""
_RULED = ("kind", "tools", "needs_approval", "params", "output_schema", "examples", "redact_patterns")
_BY_LINE = ("examples", "redact_patterns")


class TextField(forms.CharField):
    def to_python(self, value: Any) -> str:
        """Browsers send each line break as two characters."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class ObjectField(TextField):
    """A JSON object. Left empty, it is `{}`."""

    def __init__(self, **options: Any) -> None:
        widget = UnfoldAdminTextareaWidget({"rows": 4, "spellcheck": "false", "class": "json"})
        super().__init__(required=False, max_length=TYPED_JSON_CHARS, widget=widget, **options)

    def clean(self, value: Any) -> Any:
        text = super().clean(value) or "{}"
        try:
            found = jsontext.parse_object(text)
        except Invalid as error:
            raise forms.ValidationError(error.message) from None
        if found != json.loads(text):  # The reader has had to replace something.
            raise forms.ValidationError("It holds a NUL or half of a surrogate pair, which cannot be stored.")
        return found


class Checkboxes(forms.MultipleChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=UnfoldAdminCheckboxSelectMultipleWidget, **options)


class AgentForm(ConsoleForm[Agent]):
    members = MembersField(
        required=False,
        help_text="Whom a team's leader may ask, or who sits on a council. The earlier one wins a tied vote.",
    )
    tools = Checkboxes()
    needs_approval = Checkboxes(
        help_text="Each call waits for the user's yes. An MCP server's settings may ask for that too."
    )
    collections = forms.ModelMultipleChoiceField(
        Collection.objects.none(),
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text="The best passages are put before the model. Each user gets only those that they may read.",
    )
    examples = TextField(
        required=False,
        widget=UnfoldAdminTextareaWidget({"rows": 5}),
        help_text="Prompts offered on an empty page, one a line.",
    )
    groups = forms.ModelMultipleChoiceField(
        Group.objects.none(), required=False, widget=UnfoldAdminCheckboxSelectMultipleWidget
    )
    redact = Checkboxes(
        label="Remove",
        choices=[(name, preset.label) for name, preset in PRESETS.items()],
        help_text="From messages, attachments and tool results, before they are stored or sent on.",
    )
    redact_patterns = TextField(
        label="Also remove",
        required=False,
        widget=UnfoldAdminTextareaWidget({"rows": 3, "spellcheck": "false", "class": "json"}),
        help_text=r"Regular expressions, one a line. For example: EMP-\d{6} or, in any case, (?i)bluebird",
    )
    params = ObjectField(
        label="Other parameters",
        help_text='A JSON object, passed to the provider as it is. For example: {"top_p": 0.9}',
    )
    output_schema = ObjectField(help_text="A JSON Schema that the answer must fit. Leave empty for text.")

    class Meta:
        field_classes = dict.fromkeys(["instructions", "topic", "topic_reply"], TextField)
        widgets = {key: UnfoldAdminTextareaWidget({"rows": 2}) for key in ("topic", "topic_reply")}
        help_texts = {
            "kind": "A team's leader hands tasks to its members. A council's members all answer, then vote.",
            "topic_reply": f"Leave empty for “{topic.REPLY}”",
            "public": "Guests may use it, if the tenant has guests. A team's members must be public too.",
            "temperature": "From 0 to 2. Leave empty for the provider's own.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        agent = self.instance
        self._tenant_id = self._chosen_tenant_id()
        self._agents = {each.name: each for each in Agent.objects.filter(tenant=self._tenant_id).only("name")}
        self.fields["members"].widget.names = list(self._agents)
        collections: Any = self.fields["collections"]
        collections.queryset = Collection.objects.shared().filter(tenant=self._tenant_id)
        groups: Any = self.fields["groups"]
        groups.queryset = Group.objects.filter(tenant=self._tenant_id)
        self._offer_tools()
        self._offer_models("topic_model", "The model that answers")
        self._offer_models("model", "The default model")
        self._offer_models("fallback_model", "None")
        self.initial["members"] = [member.name for member in members.of(agent)] if agent.pk else []
        for key in _BY_LINE:
            self.initial[key] = "\n".join(" ".join(each.splitlines()) for each in getattr(agent, key))
        for key in ("params", "output_schema"):
            value = getattr(agent, key)
            self.initial[key] = json.dumps(value, indent=2, ensure_ascii=False) if value else ""

    def _chosen_tenant_id(self) -> int:
        if "tenant" in self.fields:
            try:
                return int(self.fields["tenant"].clean(self["tenant"].value()).pk)
            except forms.ValidationError:
                pass  # The field will say so.
        return self.instance.tenant_id

    def _offer_tools(self) -> None:
        offered = catalogue.offered(self._tenant_id)
        self._tools = [name for name in rules.usable_tools(offered, self.instance) if name != ASK_AGENT]
        choices = [
            (name, name if name in offered else f"{name} (not on this server)") for name in self._tools
        ]
        tools: Any = self.fields["tools"]
        approvals: Any = self.fields["needs_approval"]
        tools.choices, approvals.choices = choices, [*choices, (ASK_AGENT, f"{ASK_AGENT} (of a team)")]

    def _offer_models(self, key: str, empty_label: str) -> None:
        choice: Any = self.fields[key]
        choice.empty_label = empty_label
        choice.label_from_instance = lambda model: f"{model.name} ({model.provider})"
        choice.error_messages["invalid_choice"] = "That model is not offered to this agent's tenant."
        choice.queryset = ChatModel.objects.offered_to(self._tenant_id).select_related("provider")

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if Agent.objects.filter(tenant=self._tenant_id, name=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(f"There is already an agent named “{name}”.")
        return name

    def clean_tools(self) -> list[str]:
        return self._in_stored_order("tools")

    def clean_needs_approval(self) -> list[str]:
        return self._in_stored_order("needs_approval")

    def _in_stored_order(self, key: str) -> list[str]:
        chosen = self.cleaned_data[key]
        return [name for name in dict.fromkeys([*getattr(self.instance, key), *chosen]) if name in chosen]

    def clean_examples(self) -> list[str]:
        return self._lines("examples")

    def clean_redact_patterns(self) -> list[str]:
        return self._lines("redact_patterns")

    def _lines(self, key: str) -> list[str]:
        if key not in self.changed_data:  # One from a file may span lines.
            return list(getattr(self.instance, key))
        return [line.strip() for line in self.cleaned_data[key].split("\n") if line.strip()]

    def clean_output_schema(self) -> Any:
        return self.cleaned_data["output_schema"] or None

    def clean(self) -> None:
        super().clean()
        check_restriction(self)
        typed = Agent(**{key: self.cleaned_data.get(key, keys.default(key)) for key in _RULED})
        known = rules.Known(self._tools, self._agents)
        for breach in list(rules.breaches(typed, self.cleaned_data["members"], known, set(self.errors))):
            self.add_error(breach.key, breach.cause)

    def chosen_members(self) -> list[Agent]:
        return [self._agents[name] for name in self.cleaned_data["members"]]
