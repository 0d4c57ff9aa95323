"""A picture made fit for a model."""

import warnings
from base64 import b64encode
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from PIL import ExifTags, Image, ImageOps

from chatapp.core import limits
from chatapp.core.errors import Invalid, TooLarge

PIXELS = 25_000_000
JPEG_PIXELS = 64_000_000  # It can be decoded at a fraction of its size.
SIDE = 2048
BYTES = limits.TOOL_IMAGE_CHARS * 3 // 4
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_QUALITY = 85
_TOO_MANY = f"The picture has too many pixels. A JPEG may have {JPEG_PIXELS:,}, and any other {PIXELS:,}."


def fit(path: str) -> Iterator[tuple[str, str]]:
    """Yields the media type and the Base64."""
    Image.MAX_IMAGE_PIXELS = JPEG_PIXELS
    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            kind, data = _fit(Path(path))
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise TooLarge(_TOO_MANY) from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise Invalid("The picture is damaged.") from None
    yield f"image/{kind.lower()}", b64encode(data).decode()


def _fit(path: Path) -> tuple[str, bytes]:
    with Image.open(path, formats=_FORMATS) as image:
        kind = image.format if image.format in _FORMATS else "JPEG"  # A phone's JPEG may be an MPO.
        if kind != "JPEG" and image.width * image.height > PIXELS:
            raise TooLarge(_TOO_MANY)
        small = max(image.size) <= SIDE and path.stat().st_size <= BYTES
        image.draft(None, (SIDE, SIDE))
        image.load()
        if small and image.getexif().get(ExifTags.Base.Orientation, 1) not in range(2, 9):
            return kind, path.read_bytes()
        scaled = _scaled(image)
    # Lossless first, for the small print of a screenshot.
    if kind != "JPEG" and len(data := _encode(scaled, "PNG")) <= BYTES:
        return "PNG", data
    flat = Image.new("RGB", scaled.size, "white")
    flat.paste(scaled, mask=scaled if scaled.mode == "RGBA" else None)
    while len(data := _encode(flat, "JPEG")) > BYTES:
        flat.thumbnail((max(flat.size) * 3 // 4,) * 2)
    return "JPEG", data


def _scaled(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16 bits of grey, which converting would clip to white.
        image = image.point(lambda grey: grey / 256).convert("L")
    mode = "RGBA" if image.has_transparency_data else "RGB"
    scaled = image if image.mode == mode else image.convert(mode)
    scaled.thumbnail((SIDE, SIDE), Image.Resampling.LANCZOS)
    return ImageOps.exif_transpose(scaled)


def _encode(image: Image.Image, kind: str) -> bytes:
    buffer = BytesIO()
    image.save(buffer, kind, quality=_QUALITY)
    return buffer.getvalue()
