"""The text of a PDF, page by page."""

from collections.abc import Iterator
from contextlib import closing

from pypdfium2 import PdfDocument, PdfiumError
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from chatapp.core.errors import Invalid

# PDFium joins a word that was hyphenated at a line's end, and leaves a mark where the hyphen stood.
_MARKS = str.maketrans({"\ufffe": "", "\x02": "", "\r": ""})


def to_text(data: bytes, most_chars: int) -> str:
    """Reads no more pages than `most_chars` takes."""
    text = ""
    for number, page in enumerate(pages(data), 1):
        if page:
            text += f"[Page {number}]\n{page}\n\n"
        if len(text) >= most_chars + 2:
            break
    if not text:
        raise Invalid("The PDF holds no text. It may be a scan, and pictures are not read.")
    return text.rstrip()[:most_chars]


def pages(data: bytes) -> Iterator[str]:
    try:
        with closing(PdfDocument(data)) as document:
            for page in document:
                with closing(page), closing(page.get_textpage()) as text:
                    yield text.get_text_range().translate(_MARKS).strip()
    except PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise Invalid("The PDF is locked with a password.") from None
        raise Invalid("The document is no PDF, or a damaged one.") from None
