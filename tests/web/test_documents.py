"""The Documents page, without a browser."""

import re
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from chatapp.conversations import actions as conversations
from chatapp.knowledge import collections, excerpts, vectors
from chatapp.models import Agent, Collection, Document
from chatapp.templatetags.documents import snippet
from chatapp.web import documents as views
from chatapp.web import shelf
from tests.support.documents import add, drain, stock
from tests.support.pdfs import pdf

HTMX = {"HX-Request": "true"}
HOSTILE = "<img src=x onerror=alert(1)>"
READS = ["/documents/{c}/", "/documents/{c}/documents/", "/d/{d}/", "/d/{d}/download/"]
FORMS = ["/documents/{c}/edit/", "/documents/{c}/delete/", "/d/{d}/delete/"]
WRITES = [(m, path) for path in FORMS for m in ("get", "post")] + [("post", "/documents/{c}/documents/")]
ROUTES = [("get", path) for path in READS] + WRITES

pytestmark = pytest.mark.usefixtures("uploads")


@pytest.fixture
def browser(client, owner):
    client.force_login(owner)
    return client


@pytest.fixture
def notes(owner):
    return collections.create(owner.tenant_id, "notes", owner=owner)


def files(**texts):
    return [SimpleUploadedFile(name.replace("_", "."), text.encode()) for name, text in texts.items()]


def visit(client, method, path, document, **options):
    data = {"name": "taken", "files": files(new_md="New.")} if method == "post" else {}
    return getattr(client, method)(path.format(c=document.collection_id, d=document.pk), data, **options)


def stored():
    return list(Collection.objects.values_list("name", "documents__path"))


def words(response):
    main = response.text.rpartition("</nav>")[2]
    return " ".join(unescape(re.sub(r"<[^>]*>", "", main)).split())


def names(response):
    return re.findall(r'class="name"[^>]*><bdi>(.*?)</bdi>', response.text)


def lines(response, attributes="[^>]*"):
    found = re.findall(rf'<div{attributes}><a [^>]*>(\d+)</a><span dir="auto">(.*?)</span>', response.text)
    return {int(number): text for number, text in found}


def test_a_stranger_is_sent_to_sign_in(client, notes):
    document = add(notes, "a.md", "Secret.")
    for method, path in [
        *ROUTES,
        ("get", "/documents/"),
        ("get", "/documents/new/"),
        ("post", "/documents/new/"),
    ]:
        assert visit(client, method, path, document).url.startswith("/accounts/login/?next="), path
    assert stored() == [("notes", "a.md")]


@pytest.mark.parametrize("kind", ["own", "restricted", "attachments"])
def test_what_one_may_not_read_is_not_found(client, owner, teammate, outsider, kind):
    if kind == "attachments":
        collection = collections.of_conversation(conversations.create(owner, conversations.Changes()))
    else:
        collection = collections.create(owner.tenant_id, "secret", owner=owner if kind == "own" else None)
        collections.update(collection, restricted=kind == "restricted")
    document, before = add(collection, "a.md", "Secret."), stored()
    teammate.is_staff = kind != "restricted"
    teammate.save()
    for user in (teammate, outsider):
        client.force_login(user)
        assert str(collection.pk) not in client.get("/documents/").text
        for method, path in ROUTES:
            assert visit(client, method, path, document).status_code == 404, path
    assert stored() == before


def test_a_shared_collection_is_read_by_the_tenant_and_changed_only_by_its_staff(client, teammate, outsider):
    handbook = collections.create(teammate.tenant_id, "handbook")
    document = add(handbook, "a.md", "Text.")
    client.force_login(outsider)
    assert {visit(client, *route, document).status_code for route in ROUTES} == {404}
    client.force_login(teammate)
    assert {visit(client, "get", path, document, headers=HTMX).status_code for path in READS} == {200}
    assert {visit(client, *route, document).status_code for route in WRITES} == {403}
    assert not re.search('id="upload"|Delete ', client.get(f"/documents/{handbook.pk}/").text)
    assert stored() == [("handbook", "a.md")]

    teammate.is_staff = True
    teammate.save()
    visit(client, "post", "/documents/{c}/documents/", document)
    assert handbook.documents.count() == 2


def test_a_form_from_another_site_is_refused(owner, notes):
    client, document = Client(enforce_csrf_checks=True), add(notes, "a.md", "Text.")
    client.force_login(owner)
    assert {visit(client, *route, document).status_code for route in WRITES if route[0] == "post"} == {403}


def test_a_newcomer_is_told_what_to_do_and_whom_to_ask(browser):
    assert "Just ask assistant." in words(browser.get("/documents/"))
    Agent.objects.update(user_collections=False)
    assert "No agent reads personal collections yet." in words(browser.get("/documents/"))


def test_collections_are_listed_with_their_counts_and_readers(browser, owner, notes):
    stock(notes, {"a.md": "Text.", "b.pdf": "Not a PDF."})
    handbook = collections.create(owner.tenant_id, "handbook", description="Our rules.")
    collections.create(owner.tenant_id, "unread")
    Agent.objects.get(tenant=owner.tenant, name="expert").collections.add(handbook)
    assert words(browser.get("/documents/")).endswith(
        "Yours notes 2 documents · 1 failedRead by assistant Shared with you "
        "handbook Our rules. 0 documentsRead by expert unread 0 documentsNo agent reads it yet"
    )


def test_a_collection_is_made_renamed_and_deleted_by_plain_forms(browser, owner):
    assert "csrfmiddlewaretoken" in browser.get("/documents/new/").text
    address = browser.post("/documents/new/", {"name": "notes"}).url
    browser.post(f"{address}edit/", {"name": "Übungen", "description": "Mine."})
    assert list(owner.collections.values_list("name", "description")) == [("Übungen", "Mine.")]
    assert browser.post(f"{address}delete/").url == "/documents/"
    assert stored() == []


@pytest.mark.parametrize(
    ("name", "cause"), [("notes", "already a collection"), ("a/b\0", "cannot name"), ("", "cannot name")]
)
def test_a_refused_name_keeps_what_was_typed(browser, notes, name, cause):
    response = browser.post("/documents/new/", {"name": name, "description": "Typed."})
    assert (response.status_code, cause in response.text, "Typed." in response.text) == (422, True, True)


def test_a_bad_file_is_named_with_its_cause_while_the_rest_go_in(browser, notes):
    address = f"/documents/{notes.pk}/documents/"
    assert browser.post(address, {"files": files(old_md="Old.")}).url == f"/documents/{notes.pk}/"
    sent = files(a_md="Text.", empty_txt="", b_zip="PK", c_pdf="Not a PDF.", old_md="Old.")
    said = words(browser.post(address, {"files": sent}))
    assert "empty.txt was not added. The file is empty." in said
    assert "b.zip was not added. Files of type .zip cannot be read." in said
    assert "old.md is already here, unchanged." in said
    drain()
    failed = browser.get(f"/documents/{notes.pk}/?state=failed")
    assert names(failed) == ["c.pdf"]
    assert notes.documents.get(path="c.pdf").error in words(failed)
    assert browser.post(address, headers=HTMX).text == "Choose a file first."


def test_a_file_keeps_its_folder_inside_the_collection(browser, notes):
    browser.post(f"/documents/{notes.pk}/documents/", {"files": files(a_md="Text."), "folder": "../2026/"})
    assert stored() == [("notes", "2026/a.md")]


def test_the_list_watches_itself_until_all_is_ready_and_says_that_words_serve_alone(browser, notes):
    add(notes, "a.md", "Text.")
    waiting = browser.get(f"/documents/{notes.pk}/")
    assert "every 1s" in waiting.text
    address = unescape(re.search(r'id="shelf"[^>]* hx-get="(.*?)"', waiting.text)[1])
    assert browser.get(address, headers=HTMX).status_code == 204
    drain()
    vectors.fill(lambda: False)
    ready = browser.get(address, headers=HTMX)
    assert "every 1s" not in ready.text
    assert re.search("Only the words are searched.* Ready", words(ready))


def test_documents_come_a_page_at_a_time_by_age_or_name(browser, notes, monkeypatch):
    monkeypatch.setattr(shelf, "DOCUMENTS_AT_ONCE", 2)
    for name in "bca":
        add(notes, name, "Text.")
    pages = ["", "page=2", "order=name", "order=name&page=99", "page=x&order=%00&state=failed"]
    listed = ["".join(names(browser.get(f"/documents/{notes.pk}/?{query}"))) for query in pages]
    assert listed == ["ac", "b", "ab", "c", "ac"]


def test_a_document_is_downloaded_as_it_came_and_deleted(browser, notes):
    document = add(notes, "site/page.html", HOSTILE)
    response = browser.get(f"/d/{document.pk}/download/")
    assert response.getvalue() == HOSTILE.encode()
    assert response["Content-Disposition"] == 'attachment; filename="page.html"'
    assert response["Content-Security-Policy"].startswith("sandbox")
    assert "It has not been read yet." in words(browser.get(f"/d/{document.pk}/"))
    browser.post(f"/d/{document.pk}/delete/")
    assert not Document.objects.exists()


def test_a_search_leads_to_the_passage_in_its_document(transactional_db, browser, notes):
    text = "# Leave\n\n" + "Staff get 25 days.\n" * 40 + "\n# Parking\n\n" + "The garage opens at six.\n" * 20
    stock(notes, {"rules.md": text, "other.md": "Nothing here."})
    found = browser.get(f"/documents/{notes.pk}/", {"q": "garage\0"})
    assert (names(found), "<mark>garage</mark>" in found.text) == (["rules.md"], True)
    opened = browser.get(unescape(re.search(r'class="name" href="(.*?)#', found.text)[1]))
    assert set(lines(opened, ' class="marked"[^>]*').values()) == {
        "# Parking",
        "",
        "The garage opens at six.",
    }
    assert "Nothing was found" in words(browser.get(f"/documents/{notes.pk}/?q=salmon"))


def test_a_snippet_is_cut_around_the_match():
    shown = snippet("Filler words. " * 50 + "A <garage> is at hand. " + "More words. " * 50, "a (garage")
    assert re.fullmatch(r"…\w.* A &lt;<mark>garage</mark>&gt; is at hand\. More.*…", shown)


def test_a_long_text_is_read_a_stretch_at_a_time_or_from_any_line(browser, notes, monkeypatch):
    monkeypatch.setattr(views, "LINES_AT_ONCE", 100)
    monkeypatch.setattr(excerpts, "MOST_CHARS", 2_000)
    texts = {n: "x" * 5_000 if n == 120 else f"Line\u2028{n}" for n in range(1, 251)}
    address = f"/d/{stock(notes, {'a.log': chr(10).join(texts.values())})['a.log'].pk}/"
    read, query = {}, [None, ""]
    while query:
        response = browser.get(address + unescape(query[1]))
        for number, text in lines(response).items():
            read[number] = read.get(number, "") + text
        query = re.search(r'href="([^"]*)">Next', response.text)
    assert read == texts
    for asked, line in [(7, 7), (130, 130), (999, 250)]:
        assert list(lines(browser.get(address, {"line": asked}), ' class="marked" id="marked"')) == [line]
    assert {browser.get(address, {"line": bad}).status_code for bad in ("-1", "x", "²", "9" * 5000)} == {422}


def test_a_pdfs_pages_are_shown_where_they_begin(browser, notes):
    document = stock(notes, {"a.pdf": pdf("First text.", "Second text.")})["a.pdf"]
    assert re.search(r"Page 11First text.*Page 2\d*Second text", words(browser.get(f"/d/{document.pk}/")))


def test_names_and_text_with_html_stay_text(transactional_db, browser, notes):
    collections.update(notes, description=HOSTILE)
    document = stock(notes, {f"{HOSTILE}.md": f"# `{HOSTILE}`\n\n{HOSTILE}"})[f"{HOSTILE}.md"]
    pages = ["/documents/", "/documents/{c}/", f"/documents/{{c}}/?q={HOSTILE}", "/d/{d}/"]
    responses = [visit(browser, "get", path, document) for path in [*pages, FORMS[0], FORMS[2]]]
    refused = [SimpleUploadedFile(f"{HOSTILE}.zip", b"PK")]
    responses.append(browser.post(f"/documents/{notes.pk}/documents/", {"files": refused}, headers=HTMX))
    responses.append(browser.post("/documents/new/", {"name": HOSTILE}))
    for response in responses:
        assert ("&lt;img src=x" in response.text, "<img src=x" in response.text) == (True, False)
