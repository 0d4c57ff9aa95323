"""The headings and tables of Markdown and reStructuredText, whose text stays exactly as it is.

A parser would hold the whole document, at many times its size. These look at three lines at a time.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from chatapp.extraction.parts import Columns, Heading, Part

_TITLE_LINE_CHARS = 500
_FRONT_MATTER_LINES = 100
_ATX = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_SETEXT = re.compile(r" {0,3}(==+|--+)\s*$")
_NO_TITLE = re.compile(r"\s*$| {4}|\t| *(?:[-*+] |\d+[.)] |[>|<]|[-*_=]{3})")
_FENCE = re.compile(r"[ \t]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: \t]+$")
_FIELD = re.compile(r"[\w-]+ *[:=]")
_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1+\s*$")
_LABEL = re.compile(r"\.\. _[^:]{1,100}:\s*$")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_INLINE = re.compile(r":[\w:]+:`[!~]?|`|\*\*|\{#[^{}]*\}|¶|\s#+\s*$")


def markdown(lines: Iterable[str]) -> Iterator[Part]:
    fence, in_table, skip, front_matter_until = "", False, False, 0
    fresh = True  # Whether a block may start here.
    for number, (before, line, after, _) in enumerate(_windows(lines)):
        if skip:
            skip = False
            continue
        if in_table and "|" not in line and line.strip() and before.endswith("\n"):
            in_table = False
            yield Columns()
        part: Part = line
        was_fresh, fresh = fresh, not line.strip()
        if fresh or not before.endswith("\n"):
            pass
        elif number == 0 and line.rstrip() in ("---", "+++") and _FIELD.match(after):
            front_matter_until = _FRONT_MATTER_LINES
        elif number < front_matter_until:
            if line.rstrip() in ("---", "+++", "..."):
                front_matter_until, fresh = 0, True
        elif fence:
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence, fresh = "", True
        elif found := _FENCE.match(line):
            fence = found[1]
        elif "|" in line and _TABLE_RULE.match(after[:_TITLE_LINE_CHARS]):
            in_table = True
            yield Columns(tuple(filter(None, map(_plain, line[: 4 * _TITLE_LINE_CHARS].split("|")))))
        elif len(line) > _TITLE_LINE_CHARS:
            pass
        elif found := _ATX.match(line):
            part, fresh = Heading(len(found[1]), _plain(found[2]), line), True
        elif was_fresh and _SETEXT.match(after) and not _NO_TITLE.match(line):
            part, fresh, skip = Heading(1 if "=" in after else 2, _plain(line), line + after), True, True
        yield part


def underlined(lines: Iterable[str]) -> Iterator[Part]:
    """As in reStructuredText, a heading's level is the order in which its style first appeared."""
    levels: dict[tuple[str, int], int] = {}
    skip, fresh = 0, True
    labels = ""  # They stand above the heading that they name.
    for before, line, second, third in _windows(lines):
        if skip:
            skip -= 1
            continue
        heading: tuple[str, ...] = ()
        if fresh and before.endswith("\n"):
            if line.rstrip() == third.rstrip() and _underlines(third, second):
                heading = line, second, third
            elif not line[0].isspace() and _underlines(second, line):
                heading = line, second
        if heading:
            level = levels.setdefault((heading[-1][0], len(heading)), len(levels) + 1)
            skip = len(heading) - 1
            yield Heading(level, _plain(heading[-2]), labels + "".join(heading))
            labels = ""
            continue
        fresh = not line.strip()
        if len(labels) < _TITLE_LINE_CHARS and ((labels and fresh) or _LABEL.match(line)):
            labels += line
        else:
            yield labels + line
            labels = ""
    yield labels


def _underlines(line: str, title: str) -> bool:
    if not _ADORNMENT.match(line) or len(title) > _TITLE_LINE_CHARS or line.rstrip() in ("```", "::", ".."):
        return False
    return any(map(str.isalnum, title)) and len(line.rstrip()) >= min(len(title.strip()), 4)


def _windows(lines: Iterable[str]) -> Iterator[tuple[str, str, str, str]]:
    """Each line, after the one before it and before the next two. A very long line comes as several."""
    rest = chain(lines, ("", ""))
    before, line, second = "\n", next(rest), next(rest)
    for third in rest:
        yield before, line, second, third
        before, line, second = line, second, third


def _plain(title: str) -> str:
    return _INLINE.sub("", _LINK.sub(r"\1", title)).strip()
