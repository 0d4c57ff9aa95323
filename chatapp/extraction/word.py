"""A Word document as Markdown: its headings, paragraphs, lists and tables in order, then its notes."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from docx import Document
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from chatapp.core.errors import Invalid
from chatapp.extraction import office
from chatapp.extraction.parts import Heading, Part
from chatapp.extraction.tables import table
from chatapp.extraction.word_lists import Lists, setting

_P, _TABLE, _ROW, _CELL, _RUN = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:r"))
_TEXTS = (qn("w:t"), qn("m:t"))
_MARKS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_NOTES = {"footnote": "", "endnote": "e"}
_REFERENCES = {qn(f"w:{kind}Reference"): prefix for kind, prefix in _NOTES.items()}
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"  # A second copy.
_UNSEEN = {_FALLBACK, *map(qn, ("w:del", "w:moveFrom", "w:pPr", "w:rPr", "w:rt"))}
_HEADING_STYLE = re.compile(r"heading ([1-9])", re.IGNORECASE)
_STYLE_DEPTH = 10
_WIDEST = 63  # Word's own limit on columns.


def parts(path: Path) -> Iterator[Part]:
    with office.opened(path, "docx") as file:
        document = Document(file)
        related = {
            link.reltype.rpartition("/")[2]: link.target_part
            for link in document.part.rels.values()
            if not link.is_external
        }
        roots = {
            name: parse_xml(related[name].blob)
            for name in ("styles", "numbering", "footnotes", "endnotes")
            if name in related
        }
        body = document.element.body
        if "image" in related and not _text(body).strip():
            raise Invalid("The document holds no text. It may be a scan, and pictures are not read.")
        yield from _Writer(roots.get("styles"), Lists(roots.get("numbering"))).blocks(body)
        for kind, prefix in _NOTES.items():
            for note in roots.get(f"{kind}s", ()):
                if text := " ".join(_text(note).split()):
                    yield f"[^{prefix}{note.get(qn('w:id'))}]: {text}\n"


class _Writer:
    def __init__(self, styles: Any, lists: Lists) -> None:
        self._styles = {style.get(qn("w:styleId")): style for style in (() if styles is None else styles)}
        self._lists = lists
        self._in_list = False
        self._lineage = cache(self._find_lineage)

    def blocks(self, parent: Any) -> Iterator[Part]:
        for block in _within(parent, _P, _TABLE):
            yield from self._paragraph(block) if block.tag == _P else self._table(block)
        yield self._end_list()

    def _paragraph(self, paragraph: Any) -> Iterator[Part]:
        holders = [paragraph, *self._lineage(setting([paragraph], "w:pPr/w:pStyle"))]
        if not (text := _text(paragraph).strip()):
            return
        depth, label = self._lists.next_label(holders)
        if (level := _heading_level(holders)) is not None:
            yield self._end_list()
            yield Heading.of(level, f"{label} {text}")
        elif label:
            self._in_list = True
            yield f"{'  ' * depth}{label} {text}\n"
        else:
            yield f"{self._end_list()}{text}\n\n"

    def _table(self, element: Any) -> Iterator[Part]:
        rows = list(_within(element, _ROW))
        if len(rows) == 1 and len(cells := list(_within(rows[0], _CELL))) == 1:  # A frame around text.
            yield from self.blocks(cells[0])
            return
        yield self._end_list()
        yield from table(_cells(rows), end="\n")

    def _end_list(self) -> str:
        ended, self._in_list = self._in_list, False
        return "\n" * ended

    def _find_lineage(self, name: str | None) -> list[Any]:
        """A style, and those that it is based on."""
        lineage: list[Any] = []
        while name and name in self._styles and len(lineage) < _STYLE_DEPTH:
            lineage.append(self._styles[name])
            name = setting(lineage[-1:], "w:basedOn")
        return lineage


def _heading_level(holders: list[Any]) -> int | None:
    """The title's is 0. Styles have their English names in every language."""
    for holder in holders:
        name = setting([holder], "w:name") or ""
        if found := _HEADING_STYLE.fullmatch(name):
            return int(found[1])
        if name.lower() == "title":
            return 0
        if outline := setting([holder], "w:pPr/w:outlineLvl"):
            return None if outline == "9" else int(outline) + 1
    return None


def _cells(rows: list[Any]) -> Iterator[list[str]]:
    """A cell that spans rows is repeated in each, so that a row can be read alone."""
    above: list[str] = []
    for row in rows:
        cells = [""] * min(int(setting([row], "w:trPr/w:gridBefore") or 0), _WIDEST)
        for cell in _within(row, _CELL):
            continued = cell.vMerge == "continue" and len(cells) < len(above)
            cells.append(above[len(cells)] if continued else _text(cell))
            cells += [""] * (min(cell.grid_span, _WIDEST) - 1)
        yield (above := cells)


def _within(parent: Any, *tags: str) -> Iterator[Any]:
    """Looks through content controls and tracked insertions, whose content python-docx leaves out."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _within(child, *tags)


def _text(element: Any) -> str:
    if element.tag in _TEXTS:
        return element.text or ""
    if element.tag in _REFERENCES:
        return f"[^{_REFERENCES[element.tag]}{element.get(qn('w:id'))}]"
    if element.tag in _UNSEEN or (element.tag == _RUN and element.rPr is not None and _hidden(element.rPr)):
        return ""
    text = _MARKS.get(element.tag) or "".join(map(_text, element))
    return f"\n{text}" if element.tag == _P else text


def _hidden(properties: Any) -> bool:
    return properties.vanish is not None and bool(properties.vanish.val)
