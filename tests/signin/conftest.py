import pytest

from tests.admin.conftest import root, staff, stranger  # noqa: F401
from tests.support.smtp import mail_server

PUBLIC = "https://chat.example"


@pytest.fixture
def mailbox(settings):
    with mail_server() as server:
        settings.PUBLIC_URL = PUBLIC
        settings.MAIL_SERVER = {"host": "127.0.0.1", "port": server.port}
        yield server
