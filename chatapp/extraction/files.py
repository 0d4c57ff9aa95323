"""The child process's side of `reader`. Each parser is imported only for a file that needs it."""

from collections.abc import Iterator
from pathlib import Path

from chatapp.core.errors import Invalid, TooLarge
from chatapp.extraction import markup, plain
from chatapp.extraction.chunks import cut
from chatapp.extraction.kinds import Kind
from chatapp.extraction.parts import Part

TEXT_CHARS = 120_000_000


def pieces(path: str, kind: Kind) -> Iterator[tuple[str, str, int | None, int, int]]:
    chars, blank = 0, True
    for piece in cut(_parts(Path(path), kind)):
        if (chars := chars + len(piece.text)) > TEXT_CHARS:
            raise TooLarge(f"The file holds more than {TEXT_CHARS:,} characters of text.")
        blank = blank and piece.text.isspace()
        yield piece.text, piece.heading, piece.page, piece.first_line, piece.last_line
    if blank:
        raise Invalid("The file is empty: it holds no text.")


def start(path: str, kind: Kind, most_chars: int) -> Iterator[str]:
    texts, chars = [], 0
    # Whoever attaches broken JSON may well be asking what is wrong with it.
    for text, *_ in pieces(path, "jsonl" if kind == "json" else kind):
        texts.append(text)
        if (chars := chars + len(text)) >= most_chars:
            break
    yield "".join(texts)[:most_chars]


def _parts(path: Path, kind: Kind) -> Iterator[Part]:
    lines = plain.lines(path, declared=kind != "unknown")
    match kind:
        case "markdown":
            return markup.markdown(lines)
        case "prose":
            return markup.underlined(lines)
    return lines
