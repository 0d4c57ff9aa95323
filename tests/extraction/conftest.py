import pytest

from chatapp.extraction import files
from chatapp.extraction.chunks import Piece
from chatapp.extraction.kinds import kind_of


@pytest.fixture
def write(tmp_path):
    def write(content):
        path = tmp_path / "stored"
        if hasattr(content, "save"):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def pieces(write):
    """Reads in this process, as the child would."""
    return lambda name, content: [Piece(*f) for f in files.pieces(str(write(content)), kind_of(name))]


@pytest.fixture
def text(pieces):
    return lambda name, content: "".join(piece.text for piece in pieces(name, content))
