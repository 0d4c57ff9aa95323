"""Reading an answer that must be JSON."""

import asyncio
import re
from collections.abc import Mapping
from typing import Any

from chatapp.core import jsontext
from chatapp.core.errors import Invalid
from chatapp.engine import schemas

_FENCED = re.compile(r"```[a-zA-Z]*\n(.*)```", re.DOTALL)


def parse(text: str) -> Any:
    """Models put JSON in a code fence however they are asked."""
    fenced = _FENCED.fullmatch(text := text.strip())
    return jsontext.parse(fenced[1] if fenced else text)


async def read(text: str, schema: Mapping[str, Any]) -> Any:
    value = parse(text)
    if problem := await asyncio.to_thread(schemas.problem, schema, value):
        raise Invalid(problem)
    return value
