"""The child process's side of `reader`. Each parser is imported only for a file that needs it."""

import re
from collections.abc import Callable, Iterator
from io import StringIO
from pathlib import Path
from pkgutil import resolve_name

from chatapp.core.errors import Invalid, TooLarge
from chatapp.extraction import json_text, markup, plain
from chatapp.extraction.chunks import cut
from chatapp.extraction.kinds import Kind
from chatapp.extraction.parts import Part

TEXT_CHARS = 120_000_000
PIECES = 500_000
HTML_BYTES = 20 * 2**20
_MODULES = {"csv": "delimited", "docx": "word", "xlsx": "excel", "pdf": "pdf"}
_PDF_START = re.compile(rb"%PDF-\d\.\d")
_SIGNATURE_BYTES = 8


def pieces(
    path: str, kind: Kind, most_chars: int = TEXT_CHARS
) -> Iterator[tuple[str, str, int | None, int, int]]:
    """`most_chars` is only a hint: no more than that will be asked for."""
    chars, blank = 0, True
    for number, piece in enumerate(cut(_parts(Path(path), kind, most_chars)), 1):
        if number > PIECES:
            raise TooLarge(f"The file has more than {PIECES:,} sections.")
        if (chars := chars + len(piece.text)) > TEXT_CHARS:
            raise TooLarge(f"The file holds more than {TEXT_CHARS:,} characters of text.")
        blank = blank and piece.text.isspace()
        yield piece.text, piece.heading, piece.page, piece.first_line, piece.last_line
    if blank:
        raise Invalid("The file is empty: it holds no text.")


def start(path: str, kind: Kind, most_chars: int) -> Iterator[str]:
    texts, chars = [], 0
    # Whoever attaches broken JSON may well be asking what is wrong with it.
    for text, *_ in pieces(path, "jsonl" if kind == "json" else kind, most_chars):
        texts.append(text)
        if (chars := chars + len(text)) >= most_chars:
            break
    yield "".join(texts)[:most_chars]


def _parts(path: Path, kind: Kind, most_chars: int) -> Iterator[Part]:
    with path.open("rb") as file:
        if _PDF_START.match(file.read(_SIGNATURE_BYTES)):
            kind = "pdf"
    match kind:
        case "markdown":
            return markup.markdown(plain.lines(path))
        case "prose":
            return markup.underlined(plain.lines(path))
        case "plain" | "unknown":
            return plain.lines(path, declared=kind == "plain")
        case "json":
            return json_text.document(path)
        case "jsonl":
            return json_text.unescaped(plain.lines(path))
        case "html":
            return _page(path, most_chars)
    read: Callable[[Path], Iterator[Part]] = resolve_name(f"chatapp.extraction.{_MODULES[kind]}:parts")
    return read(path)


def _page(path: Path, most_chars: int) -> Iterator[Part]:
    if path.stat().st_size > HTML_BYTES:
        raise TooLarge(f"The page is larger than {HTML_BYTES // 2**20} MB.")
    from w3lib.encoding import html_body_declared_encoding

    from chatapp.extraction.html import to_markdown

    text = to_markdown(plain.decode(path, html_body_declared_encoding), "", most_chars)
    return markup.markdown(StringIO(text + "\n"))
