import random
from base64 import b64decode
from io import BytesIO

import pytest
from PIL import ExifTags, Image

from chatapp.core.errors import Invalid, TooLarge
from chatapp.extraction import pictures
from chatapp.extraction.reader import picture


def saved(image, kind, **options):
    buffer = BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def noise(mode, side):
    return Image.frombytes(mode, (side, side), random.Random(0).randbytes(len(mode) * side**2))


@pytest.fixture
def fit(write):
    def fit(data):
        [(media_type, encoded)] = pictures.fit(str(write(data)))
        result = b64decode(encoded)
        image = Image.open(BytesIO(result))
        assert image.get_format_mimetype() == media_type
        assert len(result) <= pictures.BYTES
        return image

    return fit


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp"])
def test_a_small_picture_passes_as_it_is(write, kind):
    data = saved(noise("RGB", 20), kind)
    image = picture(write(data))
    assert (image.media_type, b64decode(image.base64)) == (f"image/{kind}", data)


@pytest.mark.parametrize(
    "data", [b"", b"<svg/>", b"RIFF\0\0\0\0WAVE", saved(noise("L", 2), "BMP")], ids=range(4)
)
def test_anything_else_is_no_picture(write, data):
    assert picture(write(data)) is None


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "1", "I;16"])
def test_a_large_picture_is_scaled_down(fit, mode):
    assert fit(saved(Image.new(mode, (4096, 100)), "PNG")).size == (2048, 50)


def test_a_heavy_picture_is_made_lighter(fit):
    assert fit(saved(noise("RGBA", 800), "PNG")).format == "JPEG"


def test_a_photograph_is_turned_upright(fit):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    image = fit(saved(Image.new("CMYK", (40, 20)), "JPEG", exif=exif))
    assert (image.size, dict(image.getexif())) == ((20, 40), {})


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp"])
def test_a_picture_that_breaks_off_is_refused(fit, kind):
    data = saved(noise("RGB", 50), kind)
    with pytest.raises(Invalid, match="damaged"):
        fit(data[: len(data) // 2])


@pytest.mark.parametrize("side", [5001, 9000])
def test_a_small_file_of_too_many_pixels_is_refused(fit, side):
    with pytest.raises(TooLarge, match="pixels"):
        fit(saved(Image.new("1", (side, side)), "PNG"))
