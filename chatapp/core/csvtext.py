"""CSV for spreadsheets, in which no cell can be a formula."""

import csv
import io
from collections.abc import Iterable

CONTENT_TYPE = "text/csv; charset=utf-8"
_FORMULA_SIGNS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def heading(columns: Iterable[str]) -> bytes:
    """With the mark by which Excel knows UTF-8."""
    return "\ufeff".encode() + rows([columns])


def rows(table: Iterable[Iterable[object]]) -> bytes:
    # Text is always quoted: where the separator is a semicolon, one inside would begin a cell.
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, r) for r in table)
    return text.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, str) and (value.lstrip().startswith(_FORMULA_SIGNS) or value[:1] in ("\t", "\r")):
        return f"'{value}"
    return value
