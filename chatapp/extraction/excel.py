"""A workbook's visible sheets, each a heading and a table."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.read_only import EMPTY_CELL

from chatapp.core.errors import TooLarge
from chatapp.extraction import office
from chatapp.extraction.cells import shown
from chatapp.extraction.parts import Heading, Part
from chatapp.extraction.tables import table

ROWS = 1_048_576  # Excel's own limit.
CELLS = 20_000_000
"""Of a sheet, with the empty ones to the left of another."""

Row = Sequence[Any]


def parts(path: Path) -> Iterator[Part]:
    with office.opened(path, "xlsx") as file, ExitStack() as stack:

        @cache
        def workbook(*, results: bool) -> Any:
            book = load_workbook(file, read_only=True, data_only=results, keep_links=False)
            return stack.enter_context(closing(book))

        def formulas(title: str) -> Iterator[Row]:  # A generator, so as to cost nothing until it is needed.
            yield from _rows(workbook(results=False)[title])

        for sheet in workbook(results=True).worksheets:
            rest = table(_texts(_rows(sheet), formulas(sheet.title)), end="\n")
            if sheet.sheet_state == "visible" and (first := next(rest, None)):
                yield from chain([Heading.of(1, sheet.title), first], rest)


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # What a sheet claims may be far too much, or too little.
    cells = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > ROWS or (cells := cells + len(row)) > CELLS:
            raise TooLarge(f"The sheet “{sheet.title}” spans more than {ROWS:,} rows or {CELLS:,} cells.")
        if row:
            yield row


def _texts(results: Iterator[Row], formulas: Iterator[Row]) -> Iterator[list[str]]:
    """Programs that write workbooks save no results. The formula then says more than a blank would."""
    behind = 0
    for row in results:
        if any(map(_lacks_result, row)):
            spelled, behind = next(islice(formulas, behind, None)), 0
            row = [other if _lacks_result(cell) else cell for cell, other in zip(row, spelled, strict=True)]
        else:
            behind += 1
        yield ["" if cell.value is None else shown(cell.value, cell.number_format) for cell in row]


def _lacks_result(cell: Any) -> bool:
    return cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n"
