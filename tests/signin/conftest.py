import pytest

from chatapp.models import IdentityProvider
from tests.admin.conftest import root, staff, stranger  # noqa: F401
from tests.support.smtp import mail_server

PUBLIC = "https://chat.example"


@pytest.fixture
def mailbox(settings):
    with mail_server() as server:
        settings.PUBLIC_URL = PUBLIC
        settings.MAIL_SERVER = {"host": "127.0.0.1", "port": server.port}
        yield server


@pytest.fixture(scope="session")
def running_idp():
    from tests.support.oidc import identity_provider  # Flask is slow to load.

    with identity_provider() as provider:
        yield provider


@pytest.fixture
def idp(running_idp):
    running_idp.reset()
    return running_idp


@pytest.fixture
def add_provider(idp, owner):
    """Registers a client at the real provider. Unless told otherwise, it is of the owner's tenant."""

    def add(method="client_secret_basic", **fields):
        usual = {"tenant": owner.tenant, "name": "Acme ID", "issuer": idp.url, "allow_private": True}
        row = IdentityProvider(**usual | fields)
        row.client_id, row.secret = idp.register(
            f"http://testserver/accounts/oidc/{row.key}/callback/", method
        )
        row.save()
        return row

    return add
