"""A JSON value as a table."""

from collections.abc import Iterable
from html import escape

from django.utils.safestring import SafeString

from chatapp.core import jsontext

_MOST_COLUMNS = 12
_MOST_LEVELS = 4


def table(value: object) -> SafeString:
    return SafeString(_draw(value if isinstance(value, list | dict) else [value], 0))


def _draw(value: object, level: int) -> str:
    if isinstance(value, str):
        return escape(value)
    if not isinstance(value, list | dict) or not value or level >= _MOST_LEVELS:
        return escape(jsontext.dump(value))
    if isinstance(value, dict):
        rows = (f'<th scope="row">{escape(key)}</th>{_cells([item], level)}' for key, item in value.items())
    elif columns := _columns(value):
        head = "".join(f'<th scope="col">{escape(column)}</th>' for column in columns)
        return _table([head, *(_cells((item.get(c, "") for c in columns), level) for item in value)])
    elif level:
        return f"<ul>{''.join(f'<li>{_draw(item, level + 1)}</li>' for item in value)}</ul>"
    else:
        rows = (_cells([item], level) for item in value)
    return _table(rows)


def _columns(items: list[object]) -> list[str]:
    """Those of a list of objects, if they are few."""
    objects = [item for item in items if isinstance(item, dict)]
    columns = list({key: None for item in objects for key in item})
    return columns if len(objects) == len(items) and len(columns) <= _MOST_COLUMNS else []


def _cells(values: Iterable[object], level: int) -> str:
    return "".join(f"<td>{_draw(value, level + 1)}</td>" for value in values)


def _table(rows: Iterable[str]) -> str:
    return f"<table><tbody>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbody></table>"
