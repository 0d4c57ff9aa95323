"""Checking frames against the published schema. Every test's sockets and streams pass theirs through here."""

import json
from datetime import datetime
from functools import cache, lru_cache

from jsonschema import Draft202012Validator, FormatChecker

from chatapp.api import frames

FORMATS = FormatChecker(["uuid"])


@FORMATS.checks("date-time", raises=ValueError)
def _has_a_zone(value):
    return not isinstance(value, str) or datetime.fromisoformat(value).tzinfo is not None


def received(text):
    """The server's frame as JSON, once it is known to fit."""
    _check_text(text)
    return json.loads(text)


def exchanged(request, reply):
    """What the server accepted fits too, and got the reply that the schema names."""
    if reply["type"] == "ok":
        [name] = _by_type("ClientFrame")[request["type"]]
        _validator((name,)).validate(request)
        _validator((frames.schema()["$defs"][name]["x-reply"],)).validate(reply)


def fits(frame, sender):
    """Against the whole schema, as an integrator would check it."""
    whole = {"$ref": f"#/$defs/{sender}", "$defs": frames.schema()["$defs"]}
    return Draft202012Validator(whole, format_checker=FORMATS).is_valid(frame)


@lru_cache(256)  # Many tests read a log twice.
def _check_text(text):
    frame = json.loads(text)
    # Trying every kind on every frame would take some thirty times as long.
    names = _by_type("ServerFrame").get(frame["type"])
    assert names, f"The schema has no frame of the type {frame['type']!r}."
    _validator(names).validate(frame)


@cache
def _by_type(name):
    definition = frames.schema()["$defs"][name]
    if "oneOf" not in definition:
        kind = definition["properties"]["type"]
        return dict.fromkeys(kind.get("enum") or [kind["const"]], (name,))
    found = {}
    for option in definition["oneOf"]:
        for kind, names in _by_type(option["$ref"].removeprefix("#/$defs/")).items():
            found[kind] = found.get(kind, ()) + names
    return found


@cache
def _validator(names):
    definitions = frames.schema()["$defs"]
    options = [definitions[name] for name in names]
    own = options[0] if len(options) == 1 else {"oneOf": options}
    return Draft202012Validator(own | {"$defs": definitions}, format_checker=FORMATS)
