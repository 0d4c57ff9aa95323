import re

import pytest

from chatapp import models
from tests.limits import table
from tests.limits.door import Door
from tests.limits.server import CappedServer
from tests.support.model_server import ScriptedModel
from tests.support.site import Site
from tests.support.smtp import mail_server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    model = ScriptedModel()
    with mail_server() as mailbox:
        mail = {
            "CHATAPP_SMTP_URL": f"smtp://127.0.0.1:{mailbox.port}?tls=off",
            "CHATAPP_PUBLIC_URL": "http://localhost:8000",
        }
        with CappedServer(tmp_path_factory.mktemp("limits"), model, **mail) as capped:
            capped.mailbox = mailbox
            yield capped.start()
    model.close()


@pytest.fixture
def row(request):
    [found] = [row for row in table.rows() if row.name == request.param]
    yield found
    assert found.heard == set(found.quotes), "The trial did not hear all that the table quotes."


@pytest.fixture
def most(row):
    """The row's first value, from the code."""
    return row.values[0]


@pytest.fixture(scope="package")
def bystander(server, django_db_blocker):
    with django_db_blocker.unblock(), server.database():
        return Door(server, None)


@pytest.fixture
def door(server, bystander, row, django_db_blocker):
    """After the trial, the same process must still answer, and must have logged no fault."""
    server.model.reset()
    printed = len(server.output)
    with django_db_blocker.unblock(), server.database():
        yield Door(server, row)
    server.model.reset()
    assert bystander.ask()["answer"] == "OK."
    log = "".join(server.output[printed:])
    assert not re.search("Traceback|MemoryError", log), log


@pytest.fixture
def site(door):
    """A web server on loopback that the tenant's tools may reach."""
    pages = Site()
    models.AllowedHost.objects.create(tenant=door.tenant, host=pages.host)
    yield pages
    pages.close()
