"""Imports in the background, by the page and by REST, and the two commands."""

import json
import time
from urllib.request import Request, urlopen

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.utils import timezone

from chatapp.core import limits
from chatapp.models import Conversation, Import
from chatapp.porting import writer
from chatapp.porting.importing import work
from chatapp.server import bodies
from tests.porting.samples import as_bytes, talk
from tests.support import sockets
from tests.support.api import Api
from tests.support.attachments import file
from tests.support.documents import files_in

THREE = [talk("A"), {"title": "<b>Bad</b>", "mapping": 7}, talk("B"), talk("C")]


def send(api, content):
    client = Client(enforce_csrf_checks=True, headers=sockets.bearer(api.token))
    return client.post("/api/v1/imports", {"file": file("chats.json", as_bytes(content))})


def status(api):
    return api.call("GET", "imports").json()["items"][0]


def before_commit(monkeypatch, title, act):
    commit = writer.Draft.commit

    def watched(draft):
        if draft.conversation.title == title:
            monkeypatch.setattr(writer.Draft, "commit", commit)
            act()
        commit(draft)

    monkeypatch.setattr(writer.Draft, "commit", watched)


@pytest.mark.django_db(transaction=True)
def test_an_import_waits_runs_and_reports_and_its_file_goes(api, uploads):
    accepted = send(api, THREE)
    assert (accepted.status_code, accepted.json()["state"]) == (202, "waiting")
    assert send(api, THREE).status_code == 429

    work.do(work.claim())

    done = api.call("GET", f"imports/{accepted.json()['id']}").json()
    assert (done["state"], done["percent"], done["report"]["added"]) == ("done", 100, 3)
    assert done["report"]["problems"][0]["title"] == "<b>Bad</b>"
    assert (files_in(uploads), work.claim()) == ([], None)


@pytest.mark.django_db(transaction=True)
def test_what_is_plainly_no_export_is_refused_at_once_and_a_cut_in_the_report(api, uploads, monkeypatch):
    refusal = send(api, b"%PDF-1.7")
    assert (refusal.status_code, "Expected an export" in refusal.text, files_in(uploads)) == (422, True, [])
    assert api.call("POST", "imports").status_code == 422
    send(api, as_bytes(THREE)[:-30])
    work.do(work.claim())
    failed = status(api)
    assert (failed["state"], failed["report"]["added"], "cut off" in failed["error"]) == ("failed", 2, True)
    assert bodies.bound_for(b"POST", b"/api/v1/imports").most_bytes > limits.IMPORT_BYTES
    monkeypatch.setattr(limits, "IMPORT_BYTES", 10)
    assert send(api, THREE).status_code == 413


def test_after_a_crash_it_goes_on_and_counts_each_conversation_once(api, monkeypatch):
    send(api, THREE)
    before_commit(monkeypatch, "C", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        work.do(stale := work.claim())
    assert work.claim() is None
    Import.objects.update(lease_expires_at=timezone.now())

    claim = work.claim()
    assert not work.renew(stale)
    work.do(claim)

    report = status(api)["report"]
    assert (report["added"], report["unchanged"], report["failed"], report["messages"]) == (3, 0, 1, 6)


def test_the_third_crash_fails_it_and_a_hand_over_counts_as_none(api):
    send(api, THREE)
    for crashed in (True, False, True, False, True):
        work.release(work.claim(), crashed=crashed)
    assert (work.claim(), status(api)["state"]) == (None, "failed")


@pytest.mark.django_db(transaction=True)
def test_a_process_that_has_lost_its_claim_stores_no_more(api, monkeypatch, uploads):
    own = send(api, THREE).json()["id"]
    before_commit(monkeypatch, "B", lambda: Import.objects.update(claim=None))
    work.do(work.claim())
    stopped = api.call("POST", f"imports/{own}/stop").json()
    assert (stopped["state"], stopped["report"]["added"], Conversation.objects.count()) == ("stopped", 1, 1)
    assert files_in(uploads) == []


def test_only_the_owner_sees_and_stops_an_import(api, teammate, outsider):
    own = send(api, THREE).json()["id"]
    for method, route in [("GET", f"imports/{own}"), ("POST", f"imports/{own}/stop")]:
        assert "/accounts/login/" in Client().generic(method, f"/account/data/{route}/").url
        assert Client().generic(method, f"/api/v1/{route}").status_code == 401
        for user in (teammate, outsider):
            (client := Client()).force_login(user)
            assert client.generic(method, f"/account/data/{route}/").status_code == 404
            assert Api(user).call(method, route).status_code == 404
            assert Api(user).call("GET", "imports").json() == {"items": [], "next": None}
    work.do(work.claim())
    assert json.loads(Api(teammate).call("GET", "export?format=json").getvalue())["conversations"] == []


def test_the_page_works_without_script(owner, client):
    client.force_login(owner)
    refusal = client.post("/account/data/", {"file": file("a.txt", "Hello.")})
    assert (refusal.status_code, "Expected an export" in refusal.text) == (422, True)
    assert (
        "Waiting to begin"
        in client.post("/account/data/", {"file": file("a", as_bytes(THREE))}, follow=True).text
    )
    work.do(work.claim())
    page = client.get("/account/data/").text
    assert "3 conversations added, 1 not imported." in page
    assert "&lt;b&gt;Bad&lt;/b&gt;" in page


def test_a_killed_server_finishes_the_import_once_it_is_back(install):
    def call(body=None):
        headers = sockets.bearer(token) | {"Content-Type": MULTIPART_CONTENT}
        with urlopen(Request(f"{server.url}/api/v1/imports", body, headers)) as response:
            return json.load(response)

    def report_once(holds):
        deadline = time.monotonic() + 90
        while not holds(latest := call()["items"][0]):
            assert time.monotonic() < deadline, latest
            time.sleep(0.1)
        return latest["report"]

    many = as_bytes([talk(str(number)) for number in range(60)])
    with install() as server:
        token = server.add_user("ann")
        server.start()
        call(encode_multipart(BOUNDARY, {"file": file("chats.json", many)}))
        report_once(lambda latest: latest["report"]["added"])
        server.kill()
        server.start()
        report = report_once(lambda latest: latest["state"] == "done")
        assert (report["added"], report["unchanged"]) == (60, 0)


def test_the_commands_read_each_others_files_and_name_what_failed(owner, teammate, tmp_path, capsys):
    (path := tmp_path / "chats").write_bytes(as_bytes(THREE))
    with pytest.raises(CommandError, match="1 of 4 conversations"):
        call_command("importchats", path, user="owner")
    assert "Not imported: '<b>Bad</b>': mapping" in capsys.readouterr().out

    call_command("exportchats", user="owner")
    path.write_text(capsys.readouterr().out)
    call_command("importchats", path, user="teammate")

    assert "chatapp: 3 added, 0 updated, 0 unchanged, 0 empty, 0 failed; 6 new" in capsys.readouterr().out
    with pytest.raises(CommandError, match="No such file"):
        call_command("importchats", tmp_path / "absent", user="owner")
