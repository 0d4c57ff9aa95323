"""A process counts as live, and holds its locks, for no longer than it must."""

import pytest
from django.db import connection

from chatapp.core.errors import Unavailable
from chatapp.installation import agreement, presence
from chatapp.management import base


@pytest.fixture(autouse=True)
def folder(transactional_db, settings, tmp_path):
    settings.DATA_DIR = tmp_path


def test_a_server_that_is_refused_is_gone_before_the_next_one_starts(monkeypatch):
    monkeypatch.setattr(agreement, "key_problem", lambda: "It has another secret key.")
    (server := base.Command()).serves = True
    with pytest.raises(Unavailable, match="another secret key"):
        server.prepare()
    assert not [process for process in presence.live() if process.here]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="A file's lock ends with its machine.")
def test_postgresql_notices_when_a_servers_machine_has_vanished():
    server = presence.Presence()
    try:
        with connection.cursor() as cursor:
            assert cursor.execute("SHOW tcp_keepalives_idle").fetchone() == ("10",)
    finally:
        server.end()
