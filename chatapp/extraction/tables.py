"""Rows of cells as lines of text, whichever format they came from."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile

from chatapp.extraction.parts import Columns, Part

_SAMPLE_ROWS = 30
_NUMBER = re.compile(r"[-+$€£(]*\d[\d.,:/ -]*[%)€]?")


def table(rows: Iterable[Iterable[str]], end: str = "") -> Iterator[Part]:
    """A line a row, without the empty ones. What stands above the column names is plain text."""
    filled = filter(None, map(_tidy, rows))
    sample = list(islice(filled, _SAMPLE_ROWS))
    if not sample:
        return
    start = _header_index(sample)
    for title in sample[:start]:
        yield " ".join(filter(None, title)) + "\n"
    body = sample[start:]
    margin = min(sum(1 for _ in takewhile(lambda cell: not cell, row)) for row in body)
    names = tuple(filter(None, body[0]))
    yield Columns(() if len(sample) == len(names) == 1 or all(map(_NUMBER.fullmatch, names)) else names)
    for row in chain(body, filled):
        yield f"| {' | '.join(row if any(row[:margin]) else row[margin:])} |\n"
    yield from (end, Columns())


def _tidy(row: Iterable[str]) -> list[str]:
    cells = [" ".join(cell.split()).replace("|", "\\|") if cell else "" for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _header_index(rows: list[list[str]]) -> int:
    """The first row that is about as full as a usual one. A title fills a cell or two."""
    counts = [len(row) - row.count("") for row in rows]
    frequency = Counter(count for count in counts if count > 1)
    if not frequency or frequency.total() * 4 < len(rows):
        return 0
    usual = max(frequency, key=lambda count: (frequency[count], count))
    width = len(rows[counts.index(usual)])
    return next(
        index
        for index, (row, count) in enumerate(zip(rows, counts, strict=True))
        if count >= usual * 0.75 or (len(row) >= width and count > max(1, usual / 2))
    )
