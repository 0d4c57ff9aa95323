"""What other services may take or send. These trials run in the test's process."""

import socket
from contextlib import ExitStack

import pytest

from chatapp.accounts import mail, resets, users
from chatapp.accounts.oidc import claims, identities, protocol, transport
from chatapp.core.errors import Unavailable
from chatapp.models.signin import Identity
from tests.limits.test_accounts import use_up
from tests.signin.conftest import add_provider, idp, mailbox, running_idp  # noqa: F401
from tests.signin.test_oidc import sign_in, start  # noqa: F401
from tests.support.server import PASSWORD

pytestmark = pytest.mark.slow


def test_claims(add_provider, sign_in):  # noqa: F811
    provider = add_provider(required_claim="teams", required_values="staff")
    teams = [*map(str, range(claims.MOST_VALUES - 1)), "staff"]
    subject = "s" * protocol.SUBJECT_CHARS
    assert sign_in(provider, f"{subject}s", teams=teams).status_code == 503
    assert sign_in(provider, subject, teams=["more", *teams]).status_code == 403
    assert not Identity.objects.exists()
    assert sign_in(provider, subject, teams=teams).user


def test_new_accounts(add_provider, sign_in):  # noqa: F811
    provider = add_provider()
    use_up(identities.NEW_ACCOUNTS, provider.pk, spare=1)
    assert [sign_in(provider, subject).status_code for subject in "aba"] == [302, 429, 302]
    assert Identity.objects.count() == 1


def test_silence(add_provider, client, settings, monkeypatch):  # noqa: F811
    monkeypatch.setattr(transport, "SECONDS", 0.1)
    monkeypatch.setattr(mail, "SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        assert start(client, add_provider(issuer=f"http://127.0.0.1:{port}")).status_code == 503
        settings.MAIL_SERVER = {"host": "127.0.0.1", "port": port}
        with pytest.raises(Unavailable, match="did not answer"):
            mail.send("a@example.org", "invitation")


def test_resets(owner, client, mailbox):  # noqa: F811
    with ExitStack() as busy:
        for _ in range(20):
            busy.enter_context(resets._senders)
        assert client.post("/accounts/password/reset/", {"who": "owner"}).status_code == 503
    sharing = [
        users.add(f"u{n}", owner.tenant, password=PASSWORD) for n in range(resets.ACCOUNTS_AT_ONCE + 1)
    ]
    owner.tenant.users.exclude(pk=owner.pk).update(email="all@example.org")
    assert resets._recipients("all@example.org") == sharing[:-1]
