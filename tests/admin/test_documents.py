import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from chatapp.knowledge import collections
from chatapp.models import Agent, Collection, Document, Group
from tests.admin.conftest import signed_in
from tests.admin.pages import act, ask, errors, listed, url
from tests.support.documents import drain, stock

pytestmark = pytest.mark.usefixtures("uploads")


@pytest.fixture
def handbook(owner):
    return collections.shared(owner.tenant_id, "handbook")


def upload(client, collection, contents, **fields):
    files = [SimpleUploadedFile(name, data) for name, data in contents.items()]
    return client.post(
        url(Document, "add"), {"collection": collection.pk, "file": files} | fields, follow=True
    )


def download(client, document):
    return client.get(reverse("admin:chatapp_document_file", args=[document.pk]))


def test_staff_open_a_collection_to_a_group_and_give_it_to_an_agent(staff, owner, teammate):
    assert errors(staff.post(url(Group, "add"), {"name": "Legal", "members": [teammate.pk]})) == {}
    assistant = Agent.objects.get(tenant=owner.tenant, name="assistant")
    form = {"name": "contracts", "groups": [Group.objects.get().pk], "agents": [assistant.pk]}
    assert "open to everyone" in errors(staff.post(url(Collection, "add"), form))["restricted"]
    saved = staff.post(url(Collection, "add"), form | {"restricted": "on"})
    contracts = assistant.collections.get()
    assert saved.url == f"{url(Document, 'add')}?collection={contracts.pk}"
    assert [list(collections.listed(user)) for user in (owner, teammate)] == [[], [contracts]]
    page = staff.get(url(Collection)).text
    assert all(
        words in page for words in ("Administrators, Legal", "assistant", "0 documents", "embeddings are off")
    )
    assert errors(staff.post(url(contracts, "change"), {"name": "deals"})) == {}
    assert (list(assistant.collections.all()), collections.listed(owner).get().name) == ([], "deals")


@pytest.mark.parametrize("name", ["handbook", "attachments", "a b", "a\0b", "x" * 65])
def test_a_bad_name_for_a_collection_is_refused(staff, handbook, name):
    assert "name" in errors(staff.post(url(Collection, "add"), {"name": name}))


def test_groups_agents_and_members_are_of_one_tenant(staff, root, owner, outsider):
    group = Group.objects.create(tenant=outsider.tenant, name="theirs")
    theirs = {
        "name": "c",
        "restricted": "on",
        "groups": [group.pk],
        "agents": [outsider.tenant.agents.first().pk],
    }
    for client in (staff, root):
        mine = {"tenant": owner.tenant_id}
        assert errors(client.post(url(Collection, "add"), theirs | mine)).keys() == {"groups", "agents"}
        for member in (outsider.pk, "a\0b", "9" * 30):
            assert "members" in errors(
                client.post(url(Group, "add"), mine | {"name": "g", "members": [member]})
            )
    assert errors(root.post(url(Collection, "add"), theirs | {"tenant": outsider.tenant_id})) == {}
    assert Collection.objects.get().tenant == outsider.tenant
    assert "name" in errors(root.post(url(Group, "add"), {"name": "theirs", "tenant": outsider.tenant_id}))


def test_staff_neither_see_nor_drop_a_superuser_in_a_group(staff, root, owner):
    group = Group.objects.create(tenant=owner.tenant, name="Legal")
    group.members.add(root.user)
    assert "chief" not in staff.get(url(group, "change")).text
    staff.post(url(group, "change"), {"name": "Legal", "members": [owner.pk]})
    assert set(group.members.all()) == {owner, root.user}


def test_an_upload_names_what_it_refuses_and_the_list_what_failed(staff, handbook):
    contents = {
        "<b>leave.md": b"<i>30</i> days",
        "torn.pdf": b"%PDF-1.7\0\1",
        "empty.md": b"",
        "a.zip": b"PK",
    }
    page = upload(staff, handbook, contents, folder="hr").text
    for words in (
        "Uploaded 2 documents",
        "hr/empty.md: The file is empty",
        "hr/a.zip: ",
        "2 documents are being",
    ):
        assert words in page
    drain()
    [torn] = listed(staff, Document, state__exact="failed")
    assert "Failed." in staff.get(url(Document)).text
    assert "1 failed" in staff.get(url(Collection)).text
    page = staff.get(url(Document.objects.get(path="hr/<b>leave.md"), "change")).text
    assert "&lt;i&gt;30" in page
    assert "<b>leave" not in page
    act(staff, "reread", torn)
    assert listed(staff, Document, state__exact="waiting") == [torn]
    assert download(staff, torn).getvalue() == b"%PDF-1.7\0\1"
    assert "Choose at least one file" in upload(staff, handbook, {}).text
    staff.post(url(torn, "delete"), {"post": "yes"})
    assert Document.objects.count() == 1
    staff.post(url(handbook, "delete"), {"post": "yes"})
    assert not Document.objects.exists()


def test_others_neither_upload_nor_download(handbook, stranger, teammate, client):
    document = stock(handbook, {"a.md": "Ours."})["a.md"]
    for other in (stranger, signed_in(teammate), client):
        upload(other, handbook, {"b.md": b"Theirs."})
        assert download(other, document).status_code in (302, 404)
    assert Document.objects.get() == document


def test_no_one_browses_personal_collections_or_attachments(staff, root, owner, handbook):
    personal = collections.create(owner.tenant_id, "hush", owner=owner)
    for collection in (personal, collections.of_conversation(ask(owner, "Hi"))):
        document = stock(collection, {"hush.md": "hush"})["hush.md"]
        for client in (staff, root):
            pages = [
                url(Collection),
                url(Document),
                url(Document, "add"),
                url(collection, "change"),
                url(document, "change"),
            ]
            assert not any("hush" in client.get(page, follow=True).text for page in pages)
            assert listed(client, Document, collection=collection.pk) == []
            assert download(client, document).status_code == 404
            upload(client, collection, {"b.md": b"Theirs."})
        assert collection.documents.get() == document
