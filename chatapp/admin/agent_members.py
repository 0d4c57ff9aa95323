"""The form field for a team's or a council's members: one choice for each seat, in order."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from chatapp.core import limits


class Seats(forms.Widget):
    """The console's stylesheet shows only the first of the empty seats that follow each other."""

    names: Sequence[str] = ()

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        return [member for member in data.getlist(name) if member]

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        # Not a template: there are as many options as seats times agents.
        taken = list(value or ())[: limits.MEMBERS]
        free = max(1, len(self.names) - len(taken))
        field_id = (attrs or {}).get("id", name)
        seats = format_html_join(
            "",
            '<li><select name="{}" id="{}" aria-label="Member {}">{}</select></li>',
            (
                (name, f"{field_id}_{number}", number, self._options(member))
                for number, member in enumerate([*taken, *[""] * free][: limits.MEMBERS], 1)
            ),
        )
        return format_html('<ol class="seats">{}</ol>', seats)

    def id_for_label(self, id_: str) -> str:
        return f"{id_}_1"

    def _options(self, chosen: str) -> SafeString:
        return format_html_join(
            "",
            '<option value="{}"{}>{}</option>',
            (
                (name, " selected" if name == chosen else "", name or "Nobody")
                for name in dict.fromkeys(["", *self.names, chosen])
            ),
        )


class MembersField(forms.Field):
    """Gives names. Whether they are agents of the tenant is for `agents.rules` to say."""

    widget = Seats

    def to_python(self, value: Any) -> list[str]:
        return list(value or ())
