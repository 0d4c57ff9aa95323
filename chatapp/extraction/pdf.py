"""The text of a PDF, page by page."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from pypdfium2 import PdfDocument, PdfiumError
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from chatapp.core.errors import Invalid
from chatapp.extraction.parts import Heading, Page, Part

# PDFium joins a word that was hyphenated at a line's end, and leaves a mark where the hyphen stood.
_MARKS = str.maketrans({"\ufffe": "", "\x02": "", "\r": ""})
_BOOKMARKS = 10_000


def to_text(data: bytes, most_chars: int) -> str:
    """Reads no more pages than `most_chars` takes."""
    text = ""
    with _opened(data) as document:
        for number, page in _pages(document):
            text += f"[Page {number}]\n{page}\n\n"
            if len(text) >= most_chars + 2:
                break
    return text.rstrip()[:most_chars]


def parts(path: Path) -> Iterator[Part]:
    """Its bookmarks are its headings."""
    with _opened(path) as document:
        bookmarks = _bookmarks(document)
        for number, text in _pages(document):
            yield Page(number)
            yield from _sections(text + "\n\n", bookmarks.get(number, []))


@contextmanager
def _opened(source: bytes | Path) -> Iterator[PdfDocument]:
    try:
        with closing(PdfDocument(source)) as document:
            yield document
    except PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise Invalid("The PDF is encrypted: it is locked with a password.") from None
        raise Invalid("The document is no PDF, or a damaged one.") from None


def _pages(document: PdfDocument) -> Iterator[tuple[int, str]]:
    """Those that have text."""
    blank = True
    for number, page in enumerate(document, 1):
        with closing(page), closing(page.get_textpage()) as layer:
            text = layer.get_text_range().translate(_MARKS).strip()
        if text:
            blank = False
            yield number, text
    if blank:
        raise Invalid("The PDF holds no text. It may be a scan, and pictures are not read.")


def _bookmarks(document: PdfDocument) -> dict[int, list[tuple[int, str]]]:
    """By page: the level and title of each."""
    found: dict[int, list[tuple[int, str]]] = {}
    for bookmark in islice(document.get_toc(), _BOOKMARKS):
        if (target := bookmark.get_dest()) and (index := target.get_index()) is not None:
            with suppress(UnicodeError):
                found.setdefault(index + 1, []).append((bookmark.level + 1, bookmark.get_title()))
    return found


def _sections(text: str, bookmarks: list[tuple[int, str]]) -> Iterator[Part]:
    """A section starts at the line that is its title, numbered or not; failing that, as early as it can."""
    lines = text.splitlines(keepends=True)
    keys = [_key(line) for line in lines] if bookmarks else []
    start = 0
    for level, title in bookmarks:
        try:
            at = keys.index(_key(title), start)
        except ValueError:
            yield Heading(level, title, "")
        else:
            # A page's one line above its first heading is its running head, unless it ends a sentence.
            top = 0 if (start, at) == (0, 1) and not lines[0].endswith(".\n") else at
            yield from ("".join(lines[start:top]), Heading(level, title, "".join(lines[top : at + 1])))
            start = at + 1
    yield "".join(lines[start:])


def _key(title: str) -> str:
    return "".join(filter(str.isalpha, title.casefold())) or title.strip()
