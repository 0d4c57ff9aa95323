"""JSON Schemas from strangers. Nothing is ever fetched, and no schema or value can take long.

Both functions compute for up to about `SECONDS`, so call them off the event loop.
"""

from collections.abc import Sequence

from chatapp.core.errors import Invalid

CHARS = 100_000
VALUES = 5_000
DEPTH = 32
PATTERNS = 50
BRANCHES = 2_000
"""Subschemas that apply to one and the same value, with references followed."""
UNEVALUATED = 1_000
"""Entries of an array or object that `unevaluatedItems` or `unevaluatedProperties` applies to."""
SECONDS = 2.0
"""Of processor time, so that a busy machine does not fail a good value."""

Path = tuple[str | int, ...]


class BadSchema(Invalid):
    def __init__(self, cause: str, path: Sequence[str | int] = ()) -> None:
        super().__init__(located(path, cause))
        self.path: Path = tuple(path)
        """The keys and indexes that lead to the fault."""


def check(schema: object) -> None:
    """Raise `BadSchema`, an `Invalid`, unless values can be checked against this."""
    from chatapp.engine import schema_reading  # jsonschema is slow to import.

    schema_reading.read(schema)


def problem(schema: object, value: object) -> str | None:
    """Why the value does not fit, or None if it does. Raises as `check` does."""
    from chatapp.engine import schema_fitting, schema_reading

    return schema_fitting.problem(schema_reading.read(schema), value)


def located(path: Sequence[str | int], cause: str) -> str:
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:40]}" for step in path)
    return f"At {place.removeprefix('.')}: {cause}" if path else cause
