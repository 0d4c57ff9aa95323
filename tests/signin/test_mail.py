import ssl
from datetime import UTC, datetime, timedelta

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.exceptions import ImproperlyConfigured

from chatapp.accounts import mail
from chatapp.core.errors import Unavailable
from chatapp.settings import environment
from tests.support.smtp import mail_server


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context, with a certificate for localhost that this process trusts."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (path := tmp_path / "localhost.pem").write_bytes(
        draft.sign(key, hashes.SHA256()).public_bytes(pem) + private
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


@pytest.fixture
def send(settings, monkeypatch):
    def through(address):
        monkeypatch.setenv("CHATAPP_SMTP_URL", address)
        settings.MAIL_SERVER = environment.mail_server()
        mail.send("ada@example.org", "reset", name="zoë & co", link="https://chat.example/")

    return through


def only_ours(server, session, envelope, mechanism, given):
    return AuthResult(success=(given.login, given.password) == (b"a@b", b"p/w"), handled=False)


def test_starttls_with_a_password(send, tls):
    with mail_server(
        tls_context=tls, require_starttls=True, auth_required=True, authenticator=only_ours
    ) as box:
        send(f"smtp://a%40b:p%2Fw@localhost:{box.port}")
        assert "zoë & co" in box.next().get_content()
        with pytest.raises(Unavailable, match="refused the name or password"):
            send(f"smtp://a%40b:wrong@localhost:{box.port}")
        with pytest.raises(Unavailable, match="certificate"):
            send(f"smtp://a%40b:p%2Fw@127.0.0.1:{box.port}")


def test_tls_from_the_start(send, tls):
    with mail_server(ssl_context=tls) as box:
        send(f"smtps://localhost:{box.port}")
        assert box.next()["Subject"] == "Your chatapp password"


def test_nothing_goes_in_clear_unless_that_is_asked_for(send):
    with mail_server() as box:
        with pytest.raises(Unavailable, match="no STARTTLS"):
            send(f"smtp://127.0.0.1:{box.port}")
        send(f"smtp://127.0.0.1:{box.port}?tls=off")
        assert box.received.qsize() == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SMTP_URL", "http://u:hidden@host"),
        ("SMTP_URL", "smtp://u:hidden@"),
        ("SMTP_URL", "smtps://u:hidden@host?tls=off"),
        ("MAIL_FROM", "nobody"),
        ("TRUSTED_PROXIES", "proxy.example"),
    ],
)
def test_a_bad_setting_is_refused_by_name(monkeypatch, name, value):
    monkeypatch.setenv(f"CHATAPP_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        _ = environment.mail_server(), environment.mail_sender("x"), environment.networks(f"CHATAPP_{name}")
    assert "hidden" not in str(refusal.value)
