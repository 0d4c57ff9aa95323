"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from chatapp.core.errors import Invalid, TooLarge
from chatapp.extraction import plain
from chatapp.extraction.parts import Part
from chatapp.extraction.tables import table

ROW_CHARS = 1_000_000
_SAMPLE_LINES = 50
_DELIMITERS = "\t;,|"  # The first wins a tie: a comma may well be a decimal one.
_DECLARATION = re.compile(r'"?sep=(.)"?$', re.IGNORECASE)  # Excel's.


def parts(path: Path) -> Iterator[Part]:
    return table(_rows(_lines(path)))


def _lines(path: Path) -> Iterator[str]:
    for number, line in enumerate(plain.lines(path, longest=ROW_CHARS + 2), 1):
        if len(line.rstrip("\n")) > ROW_CHARS:
            raise TooLarge(f"Line {number:,} is longer than {ROW_CHARS:,} characters.")
        yield line.replace("\r", " ")


def _rows(lines: Iterator[str]) -> Iterator[list[str]]:
    csv.field_size_limit(ROW_CHARS)
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (declared := _DECLARATION.match(sample[0])):
        delimiter, sample[0] = declared[1], "\n"
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _fit(sample, candidate))
    # The line that is added reads as an empty row, unless an open quotation mark has swallowed it.
    reader = csv.reader(chain(sample, lines, ["\n"]), delimiter=delimiter, skipinitialspace=True)
    row: list[str] = []
    first_line = last_line = 0
    try:
        for row in reader:
            first_line, last_line = last_line + 1, reader.line_num
            yield row
    except csv.Error:
        raise _unclosed(last_line + 1) from None
    if row:
        raise _unclosed(first_line)


def _fit(sample: list[str], delimiter: str) -> int:
    """How many rows agree on a number of columns. `csv.Sniffer` is misled by titles and by empty rows."""
    try:
        widths = Counter(map(len, csv.reader(sample, delimiter=delimiter, skipinitialspace=True)))
    except csv.Error:
        return 0
    return max((rows for width, rows in widths.items() if width > 1), default=0)


def _unclosed(line: int) -> Invalid:
    return Invalid(f"The file is damaged: a quotation mark in the row at line {line:,} is never closed.")
