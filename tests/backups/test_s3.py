"""Uploads in S3, which is moto's server on loopback."""

import io
import os
import threading
import zipfile
from socket import create_server
from uuid import uuid4

import boto3
import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.test import Client
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from chatapp.core.errors import NotFound, Unavailable
from chatapp.installation import agreement
from chatapp.knowledge import collections, documents, files, s3
from chatapp.knowledge.ingest import leftovers
from chatapp.models import Document, Import, Leftover
from chatapp.porting.importing import work
from chatapp.settings import uploads as configuring
from tests.backups.installations import FROZEN, files_of, shell
from tests.support import sockets
from tests.support.attachments import file, png, upload, uploaded
from tests.support.documents import add, drain, stock, text_of
from tests.support.server import Installation

AWS = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "NO_PROXY": "127.0.0.1",
}


class Bucket:
    """While `failures` is above 0, each request uses one up and gets a 503."""

    def __init__(self):
        self.name, self.failures = f"bucket-{uuid4().hex}", 0
        moto = DomainDispatcherApplication(create_backend_app)

        def application(environ, start_response):
            if self.failures <= 0:
                return moto(environ, start_response)
            self.failures -= 1
            start_response("503 Service Unavailable", [("Content-Type", "application/xml")])
            return [b"<Error><Code>ServiceUnavailable</Code></Error>"]

        self.server = make_server("127.0.0.1", 0, application, threaded=True)
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        endpoint = f"http://127.0.0.1:{self.server.server_port}"
        self.url = f"s3://{self.name}/chat?endpoint={endpoint}&region=us-east-1"
        self.client = boto3.Session().client("s3", endpoint_url=endpoint, region_name="us-east-1")
        self.client.create_bucket(Bucket=self.name)

    @property
    def keys(self):
        return {each["Key"] for each in self.client.list_objects_v2(Bucket=self.name).get("Contents", [])}


@pytest.fixture
def use(settings, monkeypatch, uploads):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in AWS.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(s3, "TRIES", 1)
    monkeypatch.setattr(files, "RETRY_SECONDS", 0)
    monkeypatch.setattr(leftovers, "_retry_at", 0)

    def as_storage(url):
        monkeypatch.setenv("CHATAPP_S3_URL", url)
        settings.STORAGES = configuring.storages()

    return as_storage


@pytest.fixture
def bucket(use, uploads):
    made = Bucket()
    use(made.url)
    yield made
    made.server.shutdown()
    made.server.server_close()
    assert not uploads.exists()


@pytest.fixture
def handbook(transactional_db, owner):
    return collections.shared(owner.tenant_id, "handbook")


def download(api, path):
    return b"".join(api.call("GET", path).streaming_content)


def test_a_document_is_stored_privately_read_sent_and_erased(bucket, handbook, api):
    document = stock(handbook, {"leave.md": "Thirty days."})["leave.md"]
    key = f"chat/{document.file}"
    assert (text_of(document), bucket.keys) == ("Thirty days.", {key})
    grants = bucket.client.get_object_acl(Bucket=bucket.name, Key=key)["Grants"]
    assert {grant["Grantee"]["Type"] for grant in grants} == {"CanonicalUser"}
    with pytest.raises(NotImplementedError):
        default_storage.url(document.file)
    assert download(api, f"collections/{handbook.pk}/documents/{document.pk}/file") == b"Thirty days."
    assert agreement.storage_problem() is None

    documents.remove(document)
    assert not bucket.keys
    with pytest.raises(NotFound):
        files.open(document.file)


async def test_an_attachment_reaches_the_model_and_a_fork(bucket, socket, api, served, settings):
    settings.MODEL_SEES = True
    done = await socket.ask("What is this?", attachments=[await uploaded(api, "a.png", png(), "image/png")])
    assert "data:image/" in str(served.requests[-1])
    chat = f"conversations/{done['conversation_id']}"
    stored = len(bucket.keys)
    fork = await api.acall("POST", f"{chat}/fork", {})
    assert (fork.status_code, len(bucket.keys)) == (201, 2 * stored)

    bucket.failures = 99
    failed = await socket.ask("And now?", done)
    assert (failed["error"]["code"], (await api.acall("POST", f"{chat}/fork", {})).status_code) == (
        "unavailable",
        503,
    )


def test_an_import_is_read_from_there_after_an_outage_and_then_deleted(bucket, transactional_db, api):
    export = '{"format": "chatapp.conversations", "version": 1, "conversations": []}'
    client = Client(headers=sockets.bearer(api.token))
    bucket.failures = 99
    assert client.post("/api/v1/imports", {"file": file("chats.json", export)}).status_code == 503
    bucket.failures = 0
    assert client.post("/api/v1/imports", {"file": file("chats.json", export)}).status_code == 202
    assert len(bucket.keys) == 1
    bucket.failures = 3
    work.do(work.claim())
    assert (Import.objects.get().state, bucket.keys) == (Import.State.DONE, set())


def test_while_it_is_down_requests_are_told_so_and_work_waits(bucket, handbook, api, tmp_path, monkeypatch):
    document = add(handbook, "leave.md", "Thirty days.")
    bucket.failures = 3
    drain()
    assert text_of(document) == "Thirty days."

    bucket.failures = 99
    for response in (
        upload(api, "note.txt", "Hello"),
        api.call("GET", f"collections/{handbook.pk}/documents/{document.pk}/file"),
    ):
        assert response.status_code == 503
        assert "S3 refused with ServiceUnavailable" in response.json()["error"]["message"]
    assert "Check CHATAPP_S3_URL" in agreement.storage_problem()
    with pytest.raises(CommandError, match="was not written: S3 refused"):
        call_command("backup", tmp_path / "backup.zip")

    monkeypatch.setattr(files, "PATIENCE_SECONDS", 0)
    documents.read_again(Document.objects.all())
    drain()
    assert "S3 refused" in Document.objects.get().error


def test_what_is_erased_while_it_is_down_is_deleted_when_it_is_back(bucket, handbook, monkeypatch):
    document, stray = stock(handbook, {"leave.md": "Secret"})["leave.md"], files.store(io.BytesIO(b"Secret"))
    bucket.failures = 99
    documents.remove(document)
    files.delete(stray.name)
    drain()
    bucket.failures = 0
    assert len(bucket.keys) == 2
    monkeypatch.setattr(leftovers, "_retry_at", 0)
    drain()
    assert (bucket.keys, Leftover.objects.count()) == (set(), 0)


def test_a_missing_bucket_is_not_taken_for_a_missing_file(bucket, use):
    use(bucket.url.replace(bucket.name, "mistyped"))
    with pytest.raises(Unavailable, match="NoSuchBucket"):
        files.open("ab/abc")


def test_one_that_is_silent_is_not_waited_for_by_every_request(use, monkeypatch):
    monkeypatch.setattr(s3, "SILENCE_SECONDS", 0.05)
    monkeypatch.setattr(s3, "REST_SECONDS", 3600)
    with create_server(("127.0.0.1", 0)) as silent:
        use(f"s3://bucket?endpoint=http://127.0.0.1:{silent.getsockname()[1]}&region=us-east-1")
        for _ in range(3):
            with pytest.raises(Unavailable, match="S3 does not answer"):
                files.open("ab/abc")
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_a_restore_moves_uploads_to_s3_and_a_backup_takes_them_from_there(bucket, tmp_path):
    installation = Installation(tmp_path / "data", empty=True, CHATAPP_S3_URL=bucket.url)
    installation.run_together(["restore", FROZEN], ["backup", tmp_path / "again.zip"])
    with zipfile.ZipFile(FROZEN) as old, zipfile.ZipFile(tmp_path / "again.zip") as new:
        before, after = (
            {n: each.read(n) for n in each.namelist() if n.startswith("uploads/")} for each in (old, new)
        )
    assert before == after
    assert bucket.keys == {name.replace("uploads/", "chat/") for name in before} != set()
    assert not any(name.startswith("uploads/") for name in files_of(installation))

    del installation.env["CHATAPP_S3_URL"]
    code = "import sys; from chatapp.installation import agreement"
    code += "; print(agreement.file_problems(), 'boto3' in sys.modules)"
    told = shell(installation, code)
    assert "The database names uploads that are not in" in told
    assert told.endswith("False")


@pytest.mark.parametrize(
    "url",
    [
        "bucket",
        "https://bucket.example/",
        "s3://",
        "s3://key:hush@bucket",
        "s3://bucket/../other",
        "s3://bucket?acl=public-read",
        "s3://bucket?endpoint=127.0.0.1:9000",
        "s3://bucket?endpoint=http://127.0.0.1:port",
        "s3://bucket?region=two words",
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(use, url):
    with pytest.raises(ImproperlyConfigured, match="CHATAPP_S3_URL must be like") as refused:
        use(url)
    assert "hush" not in str(refused.value)


def test_without_the_extra_it_says_what_to_install(use, monkeypatch):
    monkeypatch.setattr(configuring, "find_spec", lambda name: None)
    with pytest.raises(ImproperlyConfigured, match="needs the s3 extra"):
        use("s3://bucket")
