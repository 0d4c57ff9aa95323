"""Documents that are read in the test's own process, at once. No test's service starts a worker."""

import atexit
import io
from pathlib import Path

from chatapp.extraction.reader import Reader
from chatapp.knowledge import documents
from chatapp.knowledge.ingest import leftovers, queue, reading
from chatapp.models import Chunk

# A child process takes longer to start than most tests to run, so they share one.
_reader = Reader()
atexit.register(_reader.__exit__)


def add(collection, path, content, **options):
    """The document, waiting to be read."""
    data = content.encode() if isinstance(content, str) else content
    return documents.add(collection, path, io.BytesIO(data), **options).document


def drain():
    """All that a worker would do, but for vectors: `vectors.fill(lambda: False)` adds those."""
    while document := queue.claim("test"):
        reading.read(document, _reader)
    while leftovers.clear_some():
        pass


def stock(collection, contents):
    """Add and read `{path: text or bytes}`. Returns the documents by path."""
    added = [add(collection, path, content) for path, content in contents.items()]
    drain()
    for document in added:
        document.refresh_from_db()
    return {document.path: document for document in added}


def text_of(document):
    """Its published chunks, joined."""
    published = Chunk.objects.filter(document=document.pk).exclude(collection=None).order_by("position")
    return "".join(published.values_list("text", flat=True))


def files_in(folder):
    return [path for path in Path(folder).rglob("*") if path.is_file()]


def folder_of(folder, texts):
    """Write `{path: text}` there."""
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder
