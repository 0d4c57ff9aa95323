"""Filters and tags for the chat page's and the console's templates."""

import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from django import template
from django.templatetags.static import static
from django.utils.formats import number_format
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from chatapp.core import jsontext
from chatapp.core.text import shorten
from chatapp.engine.rounds import DENIED
from chatapp.events.records import MessageRecord, SourceRecord
from chatapp.rendering import markdown, structured

register = template.Library()

# They reorder or hide text, and so could make arguments read as something else to whoever approves them.
_DECEPTIVE = re.compile("[\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")

register.filter("markdown", markdown.render)
register.filter("table", structured.table)


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    sprite = static("chatapp/icons.svg")
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name)


@register.filter
def duration(milliseconds: int) -> str:
    if milliseconds < 1000:
        return _("%(number)s ms") % {"number": max(milliseconds, 1)}
    return _("%(number)s s") % {"number": number_format(f"{milliseconds / 1000:.1f}")}


@register.filter
def translated(message: str) -> str:
    """A lower layer's English, if the catalogue has that very sentence."""
    return _(message)


@register.filter
def attachment_kind(kind: str) -> str:
    names = {
        "log": _("Log"),
        "configuration": _("Configuration"),
        "stack trace": _("Stack trace"),
        "error message": _("Error message"),
    }
    return names.get(kind, kind)


@register.filter
def may_scroll(question: str) -> bool:
    """Whether its bubble may overflow on a small screen, so that a keyboard must be able to reach it."""
    return len(question) + 30 * question.count("\n") > 300


@register.filter
def gist(arguments: Mapping[str, Any]) -> str:
    """A call's arguments on one short line."""
    return shorten(", ".join(v if isinstance(v, str) else jsontext.dump(v) for v in arguments.values()), 120)


@register.filter
def indented(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


@register.filter
def spelt_out(arguments: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Each argument's name and value. A string is shown as it is, so that code can be read."""
    return [(_overt(k), _overt(v if isinstance(v, str) and v else indented(v))) for k, v in arguments.items()]


@register.filter
def was_denied(call: MessageRecord) -> bool:
    return call.content.startswith(DENIED)


@register.filter
def named(label: str, names: Mapping[str, str]) -> str:
    return names.get(label, label)


@register.filter
def all_named(labels: list[str], names: Mapping[str, str]) -> str:
    return ", ".join(named(label, names) for label in labels)


@register.filter
def ranked(tally: Mapping[str, Any]) -> list[tuple[str, list[str]]]:
    """The members who got votes, each with its voters. The most come first, and equals by seat."""
    voters = {label: [v["voter"] for v in tally["votes"] if v["vote"] == label] for label in tally["members"]}
    return sorted((pair for pair in voters.items() if pair[1]), key=lambda pair: -len(pair[1]))


@register.filter
def place(source: SourceRecord) -> str:
    if source.page:
        return _("page %(number)s") % {"number": source.page}
    first, last = source.first_line, source.last_line
    if first == last:
        return _("line %(number)s") % {"number": first}
    return _("lines %(first)s–%(last)s") % {"first": first, "last": last}


@register.filter
def megabytes(size: int) -> str:
    return number_format(round(size / 1e6), force_grouping=True)


def _overt(text: str) -> str:
    return _DECEPTIVE.sub(lambda found: ascii(found[0]).strip("'"), text)
