"""Processes on one PostgreSQL with data folders of their own, as on several machines."""

import pytest

from launcher.postgres import execute
from tests.backups.installations import FROZEN, folder_of, is_signed_in, refusal, rest, shell, sign_in
from tests.support.postgres import postgres
from tests.support.server import PASSWORD, Installation

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

SERVE = ("serve", "--port", "0")
STORING = """
from chatapp.models import Provider
provider = Provider(name="Vendor")
provider.api_key = "sk-stored"
provider.save()"""
READING = "from chatapp.models import Provider; print(Provider.objects.get(name='Vendor').api_key)"


@pytest.fixture(scope="module")
def database():
    with postgres() as server:
        yield server


@pytest.fixture
def machines(database, tmp_path):
    url = database.new_database(migrated=True)
    with (
        Installation(tmp_path / "first", CHATAPP_DATABASE_URL=url) as first,
        Installation(tmp_path / "second", CHATAPP_DATABASE_URL=url) as second,
    ):
        yield first, second


def test_a_machine_starts_only_with_the_keys_that_the_database_is_used_with(machines):
    first, second = machines
    first.run_together(["adduser", "ada", "--password", PASSWORD], ["shell", "-c", STORING], ["rotatekey"])
    session = sign_in(first.start(), "ada")
    assert "Give every process the same CHATAPP_SECRET_KEY" in refusal(second, *SERVE)
    for name, remedy in [("secret.key", "encryption.keys"), ("encryption.keys", None)]:
        (folder_of(second) / name).write_bytes((folder_of(first) / name).read_bytes())
        assert not remedy or remedy in refusal(second, *SERVE)

    assert is_signed_in(second.start(), session)
    assert "which a running server or worker does not share" in "".join(second.output)
    assert "does not share" not in "".join(first.output)
    assert "has another data folder" in refusal(first, "rotatekey")

    second.kill()
    first.run("rotatekey")
    assert "lacks a secret key" in refusal(second, *SERVE)


def test_a_secret_in_the_environment_is_changed_machine_by_machine(machines):
    first, second = machines

    def give(machine, secret, others=""):
        machine.env |= {"CHATAPP_SECRET_KEY": secret, "CHATAPP_OTHER_SECRET_KEYS": others}
        return machine

    shell(give(first, "old"), STORING)
    first.start()
    assert "first restart each of them with the new one" in refusal(give(second, "new", "old"), *SERVE)
    first.stop()
    give(first, "old", "new").start()
    second.start()
    assert "uses another secret key" in refusal(second, "rotatekey")
    first.stop()
    assert "lacks a secret key" in refusal(give(first, "new"), *SERVE)
    give(first, "new", "old").run("rotatekey")
    assert shell(give(first, "new").start(), READING) == "sk-stored"

    first.kill()
    second.kill()
    assert "add --lost" in refusal(give(first, "third"), "rotatekey")
    assert "No known key opens" in refusal(first, "rotatekey", "--lost")
    first.start()


def test_a_server_is_seen_again_after_it_has_lost_its_connections(machines):
    first, second = machines
    token = first.add_user("ada")
    first.start()
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    assert execute(first.env["CHATAPP_DATABASE_URL"], f"SELECT pg_terminate_backend(pid, 10000) {others}")
    with rest(first, token) as api:
        assert any(api.get("conversations").status_code == 200 for _ in range(10))
    assert "is running, on another data folder" in refusal(second, "restore", FROZEN)


def test_a_restore_drops_nothing_that_is_not_chatapps(machines):
    first, _ = machines
    url = first.env["CHATAPP_DATABASE_URL"]
    execute(url, "CREATE TABLE notes AS SELECT 'mine' AS text")
    execute(url, "CREATE VIEW names AS SELECT username FROM chatapp_user")
    assert "view names depends on table chatapp_user" in refusal(first, "restore", FROZEN)
    execute(url, "DROP VIEW names")
    first.run("restore", FROZEN)
    assert execute(url, "SELECT text FROM notes") == [("mine",)]
    assert "lacks a secret key" in refusal(machines[1], *SERVE)
