"""A caller's wishes as a run stores them, so that they hold in whichever process it goes on."""

import json
from uuid import UUID

from chatapp.core import jsontext
from chatapp.engine import Parameters
from chatapp.engine.model import ToolSpec
from chatapp.engine.wishes import NONE, Wishes


def dump(wishes: Wishes) -> str:
    return "" if wishes == NONE else jsontext.dump(wishes)


def load(text: str) -> Wishes:
    if not text:
        return NONE
    fields = json.loads(text)
    fields["tools"] = tuple(ToolSpec(**spec) for spec in fields["tools"])
    fields["after_call"] = fields["after_call"] and UUID(fields["after_call"])
    fields["parameters"] = Parameters(**fields["parameters"])
    return Wishes(**fields)
