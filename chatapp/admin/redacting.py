"""Choosing which of a turn's messages to redact."""

from typing import Any

from django import forms
from django.db.models import Q

from chatapp.admin.transcript import is_in_tree
from chatapp.conversations import branch
from chatapp.models import Message

MOST_OFFERED = 500


def turn_of(message: Message) -> list[Message]:
    """Its question, and every version of the answer with its tools and members' work, in order."""
    if not is_in_tree(message):
        return [message]
    way = branch.steps(branch.newest_end(message.id), message.seq)
    later = next((index for index, step in enumerate(way) if index and step.is_question), len(way))
    shown = branch.turn_up_to(way[later - 1].id)
    question = shown[0].id
    found = Message.objects.filter(
        Q(pk__in=[row.id for row in shown])
        | Q(run__in=message.conversation.runs.filter(Q(question=question) | Q(root__question=question)))
    )
    rows = list(found.defer("images", "memo").order_by("seq")[:MOST_OFFERED])
    return rows if message in rows else [*rows, message]


class RedactionForm(forms.Form):
    messages = forms.MultipleChoiceField(
        error_messages={
            "required": "Tick at least one message.",
            "invalid_choice": "Choose among the messages that are shown.",
        }
    )

    def __init__(self, data: Any, offered: list[Message]) -> None:
        super().__init__(data)
        self.fields["messages"].choices = [(str(row.pk), "") for row in offered]  # type: ignore[attr-defined]
