import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from chatapp.accounts import users
from chatapp.core import limits
from chatapp.knowledge import collections
from chatapp.models import Collection, Document, Group
from tests.admin.pages import ask
from tests.support import sockets
from tests.support.api import Api
from tests.support.documents import drain, files_in, stock

# Search reads from threads of its own.
pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("uploads")]

LEAVE = "# Leave\n\nEveryone has 30 days.\nAsk first.\n"


@pytest.fixture
def manager(owner):
    return Api(users.add("manager", owner.tenant, staff=True))


@pytest.fixture
def notes(owner):
    return collections.create(owner.tenant_id, "notes", owner=owner)


def upload(api, collection, contents, **fields):
    files = [SimpleUploadedFile(name, data) for name, data in contents]
    url = f"/api/v1/collections/{collection.pk}/documents"
    return Client(enforce_csrf_checks=True).post(
        url, {"file": files} | fields, headers=sockets.bearer(api.token)
    )


def refusal(response):
    return response.status_code, response.json()["error"]["message"]


def statuses(api, document):
    """Of the routes that read, and of those that change."""
    collection = f"collections/{document.collection_id}"
    one = f"{collection}/documents/{document.pk}"
    reads = [
        collection,
        f"{collection}/documents",
        f"{collection}/search?q=days",
        one,
        f"{one}/text",
        f"{one}/file",
    ]
    responses = [api.call("GET", path) for path in reads]
    responses[-1].getvalue()  # Closes the file.
    changes = [
        upload(api, document.collection, [("b.md", b"More.")]),
        api.call("PATCH", collection, {"description": "Changed."}),
        api.call("DELETE", one),
        api.call("DELETE", collection),
    ]
    return {response.status_code for response in responses}, {response.status_code for response in changes}


NOTHING, READS, MANAGES = ({404}, {404}), ({200}, {403}), ({200}, {200, 202, 204})


def names(api):
    return [item["folder"] for item in api.call("GET", "collections").json()["items"]]


def test_a_personal_collection_is_its_owners_alone(api, notes, teammate, manager, outsider):
    document = stock(notes, {"leave.md": LEAVE})["leave.md"]
    for other in (Api(teammate), manager, Api(outsider)):
        assert (statuses(other, document), names(other)) == (NOTHING, [])
    assert (names(api), statuses(api, document)) == (["~notes"], MANAGES)


def test_a_shared_collection_is_read_by_its_tenant_and_managed_by_staff(api, manager, outsider, uploads):
    handbook = collections.shared(api.user.tenant_id, "handbook")
    document = stock(handbook, {"leave.md": LEAVE})["leave.md"]
    assert statuses(Api(outsider), document) == NOTHING
    assert statuses(api, document) == READS
    assert statuses(manager, document) == MANAGES
    assert (Collection.objects.count(), files_in(uploads)) == (0, [])


def test_groups_restrict_a_collection_even_once_they_are_gone(api, teammate, manager, outsider):
    Group.objects.create(tenant=outsider.tenant, name="theirs")
    group = Group.objects.create(tenant=teammate.tenant, name="legal")
    group.members.add(teammate)
    body = {"name": "contracts", "shared": True}
    assert api.call("POST", "collections", body).status_code == 403
    assert (
        "no group named 'theirs'" in manager.call("POST", "collections", body | {"groups": ["theirs"]}).text
    )
    created = manager.call("POST", "collections", body | {"groups": ["legal"]}).json()
    assert (created["restricted"], created["groups"]) == (True, ["legal"])
    document = stock(Collection.objects.get(), {"leave.md": LEAVE})["leave.md"]
    assert (statuses(api, document), statuses(Api(teammate), document)) == (NOTHING, READS)
    group.delete()
    assert statuses(Api(teammate), document) == NOTHING


def test_without_a_token_nothing_is_served(api, notes):
    document = stock(notes, {"leave.md": LEAVE})["leave.md"]
    api.token = ""
    assert statuses(api, document) == ({401}, {401})
    assert {api.call(method, "collections", {"name": "x"}).status_code for method in ("GET", "POST")} == {401}


def test_attachments_are_no_collection_of_the_api(api, owner):
    document = stock(collections.of_conversation(ask(owner, "Hi")), {"leave.md": LEAVE})["leave.md"]
    assert (statuses(api, document), names(api)) == (NOTHING, [])


def test_a_document_is_not_reached_through_another_collection(api, notes, teammate):
    theirs = stock(collections.create(teammate.tenant_id, "notes", owner=teammate), {"a.md": "Mine."})["a.md"]
    for key in (theirs.pk, "nonsense"):
        assert api.call("GET", f"collections/{notes.pk}/documents/{key}/file").status_code == 404
    assert api.call("GET", "collections/nonsense").status_code == 404


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"name": "Attachments"}, 422, "is kept for"),
        ({"name": "a/b"}, 422, "cannot name"),
        ({"name": "x" * 65}, 422, "cannot name"),
        ({"name": ""}, 422, "cannot name"),
        ({"name": "notes"}, 422, "already"),
        ({"name": "fine", "description": "x" * 501}, 413, "description"),
        ({"name": "fine", "restricted": True}, 422, "personal"),
        ({"name": "fine", "owner": 1}, 422, "no such field"),
    ],
)
def test_a_bad_collection_is_refused_with_the_cause(api, notes, owner, body, status, cause):
    other = collections.create(owner.tenant_id, "other", owner=owner)
    for method, path in [("POST", "collections"), ("PATCH", f"collections/{other.pk}")]:
        refused, message = refusal(api.call(method, path, body))
        assert (refused, cause in message) == (status, True), message
    assert names(api) == ["~notes", "~other"]


def test_a_user_has_only_so_many_collections(api, notes, monkeypatch):
    monkeypatch.setattr(collections, "PER_USER", 1)
    assert api.call("POST", "collections", {"name": "more"}).status_code == 413


def test_an_upload_is_read_found_and_read_by_lines(api, notes):
    response = upload(api, notes, [("x.md", LEAVE.encode())], path="hr\\leave.md")
    [item] = response.json()["items"]
    assert (response.status_code, item["path"], item["state"]) == (202, "hr/leave.md", "waiting")
    one = f"collections/{notes.pk}/documents/{item['id']}"
    assert refusal(api.call("GET", f"{one}/text")) == (422, "It has no text. It has not been read yet.")
    drain()
    assert api.call("GET", f"collections/{notes.pk}").json()["documents"]["embedding"] == 1
    assert api.call("GET", f"{one}/text?line=3&lines=1").json() == {
        "text": "Everyone has 30 days.\n",
        "first_line": 3,
        "last_line": 3,
        "next": {"line": 4, "column": 1},
        "pages": [],
    }
    assert api.call("GET", f"documents/{item['id']}").json() == api.call("GET", one).json()
    assert api.call("GET", f"documents/{item['id']}/text").json()["text"] == LEAVE
    assert api.call("GET", f"{one}/text?line={10**30}").status_code == 422
    found = api.call("GET", f"collections/{notes.pk}/search?q=days").json()
    assert [(hit["path"], hit["text"]) for hit in found["items"]] == [("hr/leave.md", LEAVE)]
    assert found["note"]
    assert (
        upload(api, notes, [("x.md", LEAVE.encode())], path="hr/leave.md").json()["items"][0]["changed"]
        is False
    )


def test_bad_files_are_named_while_the_rest_go_in(api, notes, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    bad = [("big.md", b"x" * 11), ("empty.md", b""), ("a.zip", b"PK"), ("good.md", b"Twice.")]
    outcome = upload(api, notes, [("good.md", b"Good."), ("torn.pdf", b"%PDF-1.7\0\1"), *bad]).json()
    codes = [(each["path"], each["code"]) for each in outcome["refused"]]
    assert codes == [("big.md", "too_large"), *((name, "invalid") for name, _ in bad[1:])]
    drain()
    [failed] = api.call("GET", f"collections/{notes.pk}/documents?state=failed").json()["items"]
    assert (failed["path"], bool(failed["error"])) == ("torn.pdf", True)
    status, message = refusal(upload(api, notes, bad[:1]))
    assert (status, message.startswith("big.md: The file is larger")) == (413, True)


def test_a_malformed_upload_says_what_is_wrong(api, notes):
    one, url = [("a.md", b"A")], f"collections/{notes.pk}/documents"
    assert "multipart" in refusal(api.call("POST", url, {"file": "text"}))[1]
    assert "one for each" in refusal(upload(api, notes, one, path=["a.md", "b.md"]))[1]
    assert "no such field" in refusal(upload(api, notes, one, name="a.md"))[1]
    assert upload(api, notes, one * (limits.UPLOAD_FILES + 1)).status_code == 413
    unbounded = Client().generic(
        "POST", f"/api/v1/{url}", "x", "multipart/form-data", headers=sockets.bearer(api.token)
    )
    assert unbounded.status_code == 422
    assert not Document.objects.exists()


def test_documents_come_in_pages(api, notes):
    upload(api, notes, [(f"é {n}&.md", b"x") for n in range(5)])
    url, paths, cursor = f"collections/{notes.pk}/documents?limit=2", [], ""
    while cursor is not None:
        page = api.call("GET", f"{url}&cursor={cursor}").json()
        paths.append([item["path"][2] for item in page["items"]])
        cursor = page["next"]
    assert paths == [["0", "1"], ["2", "3"], ["4"]]
    for query in ("cursor=zz", "state=lost", "limit=0"):
        assert api.call("GET", f"{url}&{query}").status_code == 422


def test_a_page_is_downloaded_and_never_shown(api, notes):
    page = b"<p>Hello</p><script>alert(1)</script>"
    document = stock(notes, {'web/"é";.html': page})['web/"é";.html']
    response = api.call("GET", f"collections/{notes.pk}/documents/{document.pk}/file")
    assert response.getvalue() == page
    assert response["Content-Disposition"] == "attachment; filename*=utf-8''%22%C3%A9%22%3B.html"
    assert (response["Content-Type"], response["X-Content-Type-Options"]) == (
        "application/octet-stream",
        "nosniff",
    )
    assert response["Content-Security-Policy"].startswith("sandbox;")
