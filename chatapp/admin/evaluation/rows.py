"""Form fields for a case's checks and its earlier turns: rows of a choice and a text, and no JSON."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from chatapp.core.errors import Invalid
from chatapp.core.text import clean
from chatapp.evaluation import cases
from chatapp.evaluation.cases import Check, Kind, Turn

Row = tuple[str, str]
_SPARE = 8


class Rows(forms.Widget):
    """A row with no choice counts for nothing. Of several such in a row, the stylesheet shows the first."""

    class Media:
        css = {"all": ["chatapp/css/evaluation.css"]}

    noun, most = "", 0
    kinds: Sequence[tuple[str, str]] = ()

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[Row]:
        posted = zip_longest(data.getlist(f"{name}_kind"), data.getlist(f"{name}_text"), fillvalue="")
        return [(clean(kind), clean(text).replace("\r\n", "\n")) for kind, text in posted if kind]

    def value_omitted_from_data(self, data: Any, files: Any, name: str) -> bool:
        return False

    def id_for_label(self, id_: str) -> str:
        return f"{id_}_1"

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        rows = [*(value or ()), *[("", "")] * min(_SPARE, self.most - len(value or ()))]
        context = {"name": name, "id": (attrs or {}).get("id", name), "rows": rows, "widget": self}
        return render_to_string("admin/chatapp/case/rows.html", context)


class ChecksField(forms.Field):
    widget = Rows
    tools: Collection[str] = ()

    def __init__(self, **options: Any) -> None:
        hint = (
            "All must hold for the case to pass. “Contains” ignores case, a pattern is a regular expression, "
            "and a judge's verdict is shown as model-labelled."
        )
        super().__init__(required=False, help_text=hint, **options)
        self.widget.noun, self.widget.most, self.widget.kinds = "check", cases.CHECKS, Kind.choices

    def clean(self, value: Sequence[Row]) -> list[Check]:
        checks, errors = [], []
        for number, (kind, text) in enumerate(value[: cases.CHECKS + 1], 1):
            if kind == Kind.CONTAINS and not text.strip():  # The row that a new form begins with.
                continue
            try:
                checks.append(cases.valid_check(kind, text, self.tools))
            except Invalid as error:
                errors.append(f"Check {number}: {error.message}")
        if len(value) > cases.CHECKS:
            errors.append(f"A case has up to {cases.CHECKS} checks.")
        if errors:
            raise forms.ValidationError(errors)
        return checks


class HistoryField(forms.Field):
    widget = Rows

    def __init__(self, **options: Any) -> None:
        hint = (
            "What was said before the question, oldest first. The agent is given it, and answers none of it."
        )
        super().__init__(required=False, label="Earlier turns", help_text=hint, **options)

    def offer(self, turns: Sequence[Turn]) -> list[Row]:
        """Returns them as rows. A tool's call stays as it was made, and only its result is edited."""
        keyed = [(f"tool-{at}" if turn.tool else turn.role, turn) for at, turn in enumerate(turns)]
        self._turns = {"user": Turn("user", ""), "assistant": Turn("assistant", "")} | dict(keyed)
        self.widget.noun, self.widget.most = "message", cases.TURNS
        self.widget.kinds = [
            (key, f"Result of {turn.tool}" if turn.tool else key.title()) for key, turn in self._turns.items()
        ]
        return [(key, turn.text) for key, turn in keyed]

    def clean(self, value: Sequence[Row]) -> list[Turn]:
        turns = []
        for number, (key, text) in enumerate(value, 1):
            if key not in self._turns:
                raise forms.ValidationError(f"Message {number}: choose who said it.")
            if not (text.strip() or self._turns[key].tool):
                raise forms.ValidationError(f"Message {number} is empty. Write it, or choose “No message”.")
            turns.append(replace(self._turns[key], text=text.strip()))
        try:
            cases.check_history(turns)
        except Invalid as error:
            raise forms.ValidationError(error.message) from None
        return turns
