"""From the server's JSON to records. Fields that a record lacks are left out."""

import json
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

from chatapp.client.errors import BadResponse

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")


def parse(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadResponse(f"The server sent what is not JSON: {error}.") from None


def read(kind: type[T], fields: object) -> T:
    from pydantic import ValidationError

    from chatapp.core.validation import describe

    try:
        return cast(T, _adapter(cast(type, kind)).validate_python(fields))
    except ValidationError as error:
        raise BadResponse(f"The server's {kind.__name__} cannot be read. {describe(error)}") from None


@cache
def _adapter(kind: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter  # It takes longer to import than the whole client.

    return TypeAdapter(kind)
