"""Uploading, downloading and deleting: who may, and what is refused."""

import json
import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from chatapp.accounts import users
from chatapp.conversations import export
from chatapp.core import limits
from chatapp.extraction import reader
from chatapp.knowledge.attachments import uploads as stored
from chatapp.knowledge.attachments.sending import Inline
from chatapp.models import Attachment, transactions
from chatapp.runs import actions
from tests.support.api import Api
from tests.support.attachments import file, png, upload
from tests.support.documents import files_in
from tests.support.pdfs import pdf

SCRIPT = "<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script><text>Hi</text></svg>"


def browser_of(user):
    client = Client()
    client.force_login(user)
    return client


def send(user, *attachments):
    return actions.send(user, actions.Question(content="See", attachments=attachments))


def body(response):
    return b"".join(response.streaming_content)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.txt", b"", "empty"),
        ("locked.pdf", pdf("Secret", locked=True), "encrypted"),
        ("scan.pdf", pdf(""), "no text"),
        ("broken.docx", b"PK\x03\x04 and no more", "damaged"),
        ("tool.exe", b"MZ", ".exe"),
        ("cut.png", png((200, 200))[:80], "damaged"),
        ("page.png", SCRIPT, "not a PNG"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_file_that_cannot_be_read_is_refused_by_name_and_not_kept(api, uploads, name, content, cause):
    error = upload(api, name, content).json()["error"]
    assert error["code"] == "invalid"
    assert error["message"].startswith(f"{name}: ")
    assert cause in error["message"]
    assert (files_in(uploads), Attachment.objects.count()) == ([], 0)


def test_an_upload_needs_one_file_and_a_known_type(api):
    assert "exactly one" in api.call("POST", "attachments", {"file": "x"}).json()["error"]["message"]
    assert "log, configuration" in upload(api, "a.txt", "a", type="poem").json()["error"]["message"]


@pytest.mark.parametrize(
    ("module", "limit", "code", "cause"),
    [
        (limits, "FILE_BYTES", "too_large", "larger than"),
        (stored, "BYTES_PER_USER", "too_large", "A user's attachments"),
        (stored, "UNSENT_PER_USER", "rate_limited", "not sent yet"),
    ],
)
def test_an_upload_past_a_limit_is_refused_unread(api, uploads, monkeypatch, module, limit, code, cause):
    monkeypatch.setattr(module, limit, 0)
    monkeypatch.delattr(reader, "peek")
    error = upload(api, "a.txt", "abc").json()["error"]
    assert (error["code"], files_in(uploads)) == (code, [])
    assert cause in error["message"]


def test_a_long_name_keeps_its_extension_and_loses_its_folders():
    assert stored.checked_name("..\\..\\etc/pass\nwd") == "pass\ufffdwd"
    assert stored.checked_name("x" * 9000 + ".pdf").endswith("xx.pdf")
    assert len(stored.checked_name("x" * 9000 + ".pdf")) == limits.NAME_CHARS


def test_no_connection_or_place_is_held_while_a_file_is_read(transactional_db, api, monkeypatch):
    if connection.vendor == "sqlite":  # It has no middleware to hand out places.
        transactions.request_place.set(threading.Semaphore(0))
    seen = []

    def peek(*_):
        seen.append((connection.connection, transactions.request_place.get()._value))
        return "text"

    monkeypatch.setattr(reader, "peek", peek)
    try:
        assert upload(api, "a.txt", "text").status_code == 201
    finally:
        transactions.request_place.set(None)
    assert seen == [(None, 1 if connection.vendor == "sqlite" else 3)]


@pytest.mark.parametrize("name", ["page.html", "drawing.svg"])
def test_html_and_svg_are_only_ever_saved(api, owner, name):
    id = upload(api, name, f"<p>Hello</p>{SCRIPT}", "image/png").json()["id"]
    page = browser_of(owner)
    for response in (api.call("GET", f"attachments/{id}/file"), page.get(f"/attachments/{id}/")):
        assert body(response).decode().endswith(SCRIPT)
        assert response["Content-Type"] == "application/octet-stream"
        assert response["Content-Disposition"] == f'attachment; filename="{name}"'
        assert response["Content-Security-Policy"].startswith("sandbox")
        assert response["X-Content-Type-Options"] == "nosniff"
    assert page.get(f"/attachments/{id}/picture/").status_code == 404


def test_only_the_owner_and_the_consoles_staff_reach_an_attachment(api, owner, teammate, outsider, settings):
    settings.MODEL_SEES = True
    staff = users.add("staff", owner.tenant, staff=True)
    page = browser_of(owner)
    id = page.post("/attachments/", {"file": file("shot.html", png(), "text/html")}).json()["id"]
    routes = [f"/attachments/{id}/", f"/attachments/{id}/picture/"]
    assert [browser_of(staff).get(route).status_code for route in routes] == [404, 404]  # Not sent yet.
    for user in (teammate, outsider, staff):
        assert Api(user).call("DELETE", f"attachments/{id}").status_code == 404
        assert browser_of(user).delete(routes[0]).status_code == 404

    conversation_id = send(owner, id).conversation_id
    for reader_ in (page, browser_of(staff)):
        download, picture = map(reader_.get, routes)
        assert body(download) == body(picture) == png()
        assert picture["Content-Type"] == "image/png"
    transcript = browser_of(staff).get(f"/admin/chatapp/conversation/{conversation_id}/change/")
    assert routes[1] in transcript.text
    for user in (teammate, outsider):
        assert [browser_of(user).get(route).status_code for route in routes] == [404, 404]
    for user in (teammate, outsider, staff):
        assert Api(user).call("GET", f"attachments/{id}/file").status_code == 404
    assert "has been sent" in api.call("DELETE", f"attachments/{id}").json()["error"]["message"]


def test_a_stranger_reaches_no_route_and_a_cookie_alone_changes_nothing(api, owner):
    id, stranger = upload(api, "a.txt", "a").json()["id"], Client()
    for method, route in [("post", ""), ("get", f"{id}/"), ("delete", f"{id}/"), ("get", f"{id}/picture/")]:
        assert getattr(stranger, method)(f"/attachments/{route}").url.startswith("/accounts/login/")
    signed_in = Client(enforce_csrf_checks=True)
    signed_in.force_login(owner)
    for method, route in [("post", ""), ("get", f"/{id}/file"), ("delete", f"/{id}")]:
        assert getattr(signed_in, method)(f"/api/v1/attachments{route}").status_code == 401
    assert signed_in.post("/attachments/", {"file": file("b.txt", "b")}).status_code == 403
    assert signed_in.delete(f"/attachments/{id}/").status_code == 403
    assert api.call("GET", "attachments/nonsense/file").status_code == 404


def test_a_name_stays_text_in_the_page_and_in_headers(api, owner):
    name = '<img src=x onerror=go()>"; é.txt'
    receipt = send(owner, Inline(content="Hello", name=name))
    page = browser_of(owner)
    html = page.get(f"/c/{receipt.conversation_id}/").text
    assert "<img src=x" not in html
    assert "&lt;img src=x onerror=go()&gt;&quot;; é.txt" in html
    disposition = page.get(f"/attachments/{Attachment.objects.get().pk}/")["Content-Disposition"]
    assert (
        disposition
        == "attachment; filename*=utf-8''%3Cimg%20src%3Dx%20onerror%3Dgo%28%29%3E%22%3B%20%C3%A9.txt"
    )


def test_the_export_holds_what_the_model_was_given(api, owner):
    receipt = send(owner, Inline(content="Disk full", type="log"))
    [exported] = json.loads("".join(export.pieces([receipt.conversation_id])))["conversations"]
    [attachment] = exported["messages"][0]["attachments"]
    assert exported["attached_texts"] == {attachment["id"]: "Disk full"}


def test_an_upload_goes_when_it_is_removed_or_stays_unsent_for_a_day(transactional_db, api, owner, uploads):
    removed, _forgotten, fresh = (upload(api, "a.png", png()).json()["id"] for _ in range(3))
    send(owner, Inline(content="Sent long ago"))
    assert api.call("DELETE", f"attachments/{removed}").status_code == 204
    Attachment.objects.exclude(pk=fresh).update(kept_since=timezone.now() - timedelta(hours=25))
    stored.remove_stale()
    assert sorted(Attachment.objects.values_list("name", flat=True)) == ["a.png", "file.txt"]
    assert len(files_in(uploads)) == 3  # A picture has two.


@pytest.mark.parametrize("kind", ["conversation", "user"])
def test_the_files_go_with_their_conversation_or_user(transactional_db, api, outsider, uploads, kind):
    receipt = send(outsider, Inline(content="Hello"))
    if kind == "user":
        upload(Api(outsider), "unsent.png", png())
    root = users.add("root", api.user.tenant, superuser=True)
    key = outsider.pk if kind == "user" else receipt.conversation_id
    assert browser_of(root).post(f"/admin/chatapp/{kind}/{key}/delete/", {"post": "yes"}).status_code == 302
    assert (files_in(uploads), Attachment.objects.count()) == ([], 0)
