"""Files, collections and attachments."""

import asyncio
import io
import zipfile
from contextlib import ExitStack, closing
from datetime import timedelta

import openpyxl
import pytest
from django.utils import timezone
from PIL import Image

from chatapp import models
from chatapp.core.http import close_sessions
from chatapp.knowledge import batches
from chatapp.knowledge.attachments import uploads as stored
from chatapp.providers.embeddings import remote
from chatapp.providers.embeddings.embedder import DIMENSIONS, CannotEmbed
from chatapp.providers.openai.endpoint import Endpoint
from tests.limits.server import multiply, until
from tests.limits.table import case, trial, trials
from tests.porting.samples import zipped
from tests.support.attachments import upload
from tests.support.documents import files_in
from tests.support.indexed import ScriptedEmbeddings, publish


@pytest.fixture
def notes(door):
    return models.Collection.objects.create(tenant=door.tenant, owner=door.user, name="notes")


def files(*contents, name="{}.txt"):
    return [("file", (name.format(n), content)) for n, content in enumerate(contents)]


def attachments(door, *sizes):
    rows = (models.Attachment(user=door.user, name="a.txt", size=size) for size in sizes)
    return models.Attachment.objects.bulk_create(rows)


@trial("a file", "core.limits.FILE_BYTES")
def test_a_file(door, notes, most):
    for path in ("attachments", f"collections/{notes.pk}/documents"):
        door.refuses("POST", path, files=files(b"x" * (most + 1)))
    assert door.ok("POST", "attachments", files=files(b"x" * most))["size"] == most


@trial("one upload", "core.limits.UPLOAD_BYTES")
def test_an_upload(door, notes, most):
    door.refuses("POST", f"collections/{notes.pk}/documents", data=bytes(most + 1))


@trial("files in one upload", "core.limits.UPLOAD_FILES")
def test_an_uploads_files(door, notes, most):
    path = f"collections/{notes.pk}/documents"
    door.refuses("POST", path, files=files(*["Text."] * (most + 1)))
    assert len(door.ok("POST", path, files=files(*["Text."] * most))["items"]) == most
    door.ok("DELETE", f"collections/{notes.pk}")


@trial("a document's path", "core.limits.PATH_CHARS")
def test_a_path(door, notes, most):
    path = f"collections/{notes.pk}/documents"
    door.refuses("POST", path, files=files("Text."), data={"path": ".md".rjust(most + 1, "x")})
    door.ok("POST", path, files=files("Text."), data={"path": ".md".rjust(most, "x")})


@trial(
    "a user's collections; a tenant's shared ones",
    "knowledge.collections.PER_USER",
    "knowledge.collections.PER_TENANT",
)
def test_collections(door, row):
    for owner, most in zip([door.user, None], row.values, strict=True):
        held = (
            models.Collection(tenant=door.tenant, owner=owner, name=f"c{most}-{n}") for n in range(most - 1)
        )
        models.Collection.objects.bulk_create(held)
        door.ok("POST", "collections", {"name": f"last{most}", "shared": not owner})
        door.refuses("POST", "collections", {"name": "more", "shared": not owner})


@trials(
    "body",
    case("a collection's name", ["Collection.name"], lambda n: {"name": "x" * n}),
    case("its description", ["Collection.description"], lambda n: {"name": "notes", "description": "x" * n}),
)
def test_a_collections_field(door, most, body):
    door.refuses("POST", "collections", body(most + 1))
    door.ok("POST", "collections", body(most))


@trials(
    "held",
    case("documents in a collection", ["knowledge.documents.PER_COLLECTION"], lambda n: (n - 1, 1)),
    case(
        "a user's documents, large attachments included",
        ["core.limits.USER_BYTES"],
        lambda n: (3, (n - 1) // 3),
    ),
)
def test_documents(door, notes, most, held):
    count, size = held(most)
    multiply(notes.documents.create(path="a", size=size, state="ready"), count - 1, "id", "path")
    door.ok("POST", path := f"collections/{notes.pk}/documents", files=files("x"))
    door.refuses("POST", path, files=files("x", name="more.txt"))


@trials(
    "sizes",
    case("a user's attachments", ["core.limits.USER_BYTES"], lambda n: [n - 1]),
    case(
        "a user's uploads that are not sent yet",
        ["knowledge.attachments.uploads.UNSENT_PER_USER"],
        lambda n: [1] * (n - 1),
    ),
)
def test_attachments(door, most, sizes):
    attachments(door, *sizes(most))
    door.ok("POST", "attachments", files=files("x"))
    door.refuses("POST", "attachments", files=files("x"))


@trial("how long such an upload is kept", "knowledge.attachments.uploads.KEEP_UNSENT")
def test_a_stale_upload(door, most):
    for each, age in zip(kept := attachments(door, 1, 1), [most - 600, most + 1], strict=True):
        door.user.attachments.filter(pk=each.pk).update(kept_since=timezone.now() - timedelta(seconds=age))
    until(lambda: door.server.skip(3601) or door.user.attachments.count() < 2)
    assert door.user.attachments.get() == kept[0]


@trial("an attachment's name", "core.limits.NAME_CHARS")
def test_an_attachments_name(door, most):
    name = door.ok("POST", "attachments", files=files("x", name=".txt".rjust(most + 1, "x")))["name"]
    assert (len(name), "…" in name, name[-4:]) == (most, True, ".txt")


@trial("a file's text, for an agent with a shield", "knowledge.attachments.screening.CHARS")
def test_a_shielded_file(door, most):
    door.agent(redact_patterns=["secret"])
    upload = door.ok("POST", "attachments", files=files("x" * (most + 1)))
    door.refuses("POST", "messages", {"content": "Read.", "attachments": [{"id": upload["id"]}]})


def saved(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def picture(pixels, kind):
    return saved(lambda file: Image.new("L", (5000, pixels // 5000 + 1)).save(file, kind))


def sheet(rows, last_column):
    """openpyxl writes no row past Excel's last, so this one's number is put in afterwards."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.cell(min(row, 2**20), last_column, "x")
    with zipfile.ZipFile(io.BytesIO(saved(book.save))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    return zipped({name: part.replace(b"1048576", b"%d" % rows[-1]) for name, part in parts.items()})


@trials(
    "name, content",
    case("a picture", ["extraction.pictures.PIXELS"], "a.png", lambda n: picture(n, "PNG")),
    case("a JPEG", ["extraction.pictures.JPEG_PIXELS"], "a.jpg", lambda n: picture(n, "JPEG")),
    case("an HTML file", ["extraction.files.HTML_BYTES"], "a.html", lambda n: b"<p>".ljust(n + 1, b"x")),
    case("a line of CSV", ["extraction.delimited.ROW_CHARS"], "a.csv", lambda n: b"x" * (n + 1)),
    case(
        "a DOCX or XLSX, unpacked",
        ["extraction.office.UNPACKED_BYTES"],
        "a.docx",
        lambda n: zipped({"a.bin": bytes(n + 1)}),
    ),
    case(
        "its XML, besides sheets and their strings",
        ["extraction.office.TREE_BYTES"],
        "a.docx",
        lambda n: zipped({"a.xml": bytes(n + 1)}),
    ),
    case(
        "its parts",
        ["extraction.office.ENTRIES"],
        "a.docx",
        lambda n: zipped({str(i): b"" for i in range(n + 1)}),
    ),
    case("a sheet's rows", ["extraction.excel.ROWS"], "a.xlsx", lambda n: sheet([n + 1], 1)),
)
def test_a_kind_of_file(door, most, name, content):
    door.refuses("POST", "attachments", files=files(content(most), name=name))


@trial("a sheet's cells, up to each row's last", "extraction.excel.CELLS")
def test_cells(door, notes, row, most):
    content = sheet(range(1, most // 16_000 + 2), 16_000)
    door.ok("POST", f"collections/{notes.pk}/documents", files=files(content, name="a.xlsx"))
    row.hears(until(notes.documents.filter(state="failed").first).error)


def test_an_upload_that_finds_no_reader_is_refused(api, uploads, monkeypatch):
    monkeypatch.setattr(stored, "WAIT_SECONDS", 0)
    with ExitStack() as busy:
        for _ in range(stored.READ_AT_ONCE):
            busy.enter_context(stored._a_reader())
        assert upload(api, "a.txt", "Text.").json()["error"]["code"] == "rate_limited"
    assert files_in(uploads) == []


@trial("hits of a search in documents", "knowledge.search.HITS")
def test_hits(door, notes, most):
    publish(notes, "a.md", *["parking"] * (most + 1))
    path = f"collections/{notes.pk}/search?q=parking&limit="
    assert len(door.ok("GET", f"{path}{most}")["items"]) == most
    door.refuses("GET", f"{path}{most + 1}")


@trial("one read of a document's text", "knowledge.excerpts.MOST_LINES", "knowledge.excerpts.MOST_CHARS")
def test_an_excerpt(door, notes, row):
    lines, chars = row.values
    document = publish(notes, "a.md", "x" * (chars + 1))
    notes.documents.update(lines=1)
    path = f"documents/{document.pk}/text?lines="
    door.refuses("GET", f"{path}{lines + 1}")
    assert door.ok("GET", f"{path}{lines}")["next"] == {"line": 1, "column": chars + 1}


def test_what_an_embedding_model_gets_and_gives():
    with closing(ScriptedEmbeddings()) as endpoint, asyncio.Runner() as runner:
        embedder = remote.RemoteEmbedder(Endpoint(endpoint.url, allow_private=True), "scripted")

        def embed(text="x"):
            return batches.embed(runner, embedder, [text], lambda: False)[0]

        endpoint.embed = lambda text: [1] * DIMENSIONS
        assert len(embed("x" * (batches.TEXT_CHARS + 1))) == DIMENSIONS
        assert endpoint.texts == ["x" * batches.TEXT_CHARS]
        endpoint.embed = lambda text: [1] * (DIMENSIONS + 1)
        with pytest.raises(CannotEmbed, match="8,192 numbers"):
            embed()
        endpoint.respond = lambda body: (200, " " * (remote.BYTES_PER_TEXT + 1))
        with pytest.raises(CannotEmbed, match="larger than"):
            embed()
        runner.run(close_sessions())
