import logging

import pytest
from django.test import Client

from chatapp.accounts import resets
from chatapp.telemetry import logs
from tests.support.server import PASSWORD


@pytest.mark.parametrize(("charset", "status"), [("utf-7", 400), ("hex", 400), ("ISO-8859-1", 200)])
def test_an_encoding_that_can_spell_a_lone_surrogate_is_refused(client, db, charset, status):
    field = b'--x\r\nContent-Disposition: form-data; name="%s"\r\n\r\n+2D0-\r\n'
    body, kind = field % b"login" + field % b"password" + b"--x--\r\n", "multipart/form-data; boundary=x"
    assert (
        client.generic("POST", "/accounts/login/", body, f"{kind}; charset={charset}").status_code == status
    )


def test_an_onward_address_that_cannot_be_parsed_is_ignored(client, owner):
    page = "/accounts/login/?next=//["
    assert client.get(page).status_code == 200
    assert client.post(page, {"login": "owner", "password": PASSWORD}).url == "/"
    assert client.post("/accounts/logout/?next=//[").url == "/accounts/login/"


def test_a_request_that_fails_leaves_no_working_link_in_the_log(staff, owner, monkeypatch, caplog):
    key = resets.hand_over(staff.user, owner).key
    monkeypatch.setattr(resets, "find", lambda key: 1 / 0)
    Client(raise_request_exception=False).get(f"/accounts/password/reset/{key}/")
    (formatter,) = (h.formatter for h in logging.root.handlers if isinstance(h.formatter, logs.Formatter))
    written = "".join(map(formatter.format, caplog.records))
    assert "ZeroDivisionError" in written
    assert key not in written
