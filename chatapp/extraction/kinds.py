"""What a file's name says of its type."""

import re
from typing import Literal

from chatapp.core.errors import Invalid

Kind = Literal["markdown", "prose", "plain", "html", "pdf", "docx", "xlsx", "csv", "json", "jsonl", "unknown"]

KNOWN = "Markdown, text, source code, HTML, PDF, DOCX, XLSX, CSV and JSON can be read."

_EXTENSIONS: dict[Kind, str] = {
    "markdown": "md markdown mdown mkd mdx qmd rmd",
    "prose": "txt text rst rest",
    "plain": "log out err conf cfg ini toml yaml yml xml env properties",
    "html": "html htm xhtml",
    "pdf": "pdf",
    "docx": "docx",
    "xlsx": "xlsx xlsm",
    "csv": "csv tsv",
    "json": "json geojson ipynb",
    "jsonl": "jsonl ndjson",
}
_PICTURES = "png jpg jpeg gif webp bmp tif tiff heic avif ico psd"
_MEDIA = "mp3 wav flac ogg m4a mp4 mov avi mkv webm ttf otf woff woff2"
_UNREADABLE = {
    "doc dot docm dotx odt rtf pages": "Save it as .docx or PDF.",
    "xls xlsb ods numbers": "Save it as .xlsx or CSV.",
    "ppt pptx odp epub": "Save it as PDF.",
    "zip tar gz tgz bz2 xz zst 7z rar": "Unpack it, and add the files in it.",
    _PICTURES: "Text in pictures is not recognised.",
    _MEDIA: KNOWN,
    "exe dll so dylib o class jar pyc wasm whl deb rpm msi dmg iso sqlite sqlite3 parquet": KNOWN,
}
_KINDS = {extension: kind for kind, extensions in _EXTENSIONS.items() for extension in extensions.split()}
_ADVICE = {
    extension: advice for extensions, advice in _UNREADABLE.items() for extension in extensions.split()
}
_PROSE_NAMES = ("readme", "changelog", "changes", "news", "install", "contributing")
_ROTATION = re.compile(r"(?<=\.log)[-.][-\d.]+$")


def check_name(name: str) -> None:
    """Refuses a type that is known not to be readable. Of any other, only the content can tell."""
    kind_of(name)


def is_media(name: str) -> bool:
    """A picture, sound, film or font, as lies among the documents of most folders."""
    stem, _, extension = name.lower().rpartition(".")
    return bool(stem) and extension in f"{_PICTURES} {_MEDIA}".split()


def kind_of(name: str) -> Kind:
    """Source code is `unknown` too: whatever turns out to be text is read as it is."""
    stem, dot, extension = _ROTATION.sub("", name.rpartition("/")[2].strip().lower()).rpartition(".")
    if not dot:
        return "prose" if extension in _PROSE_NAMES else "unknown"
    if stem and extension in _ADVICE:
        raise Invalid(f"Files of type .{extension} cannot be read. {_ADVICE[extension]}")
    return _KINDS.get(extension, "unknown")
