"""A PostgreSQL server of the test run's own, with a database for each installation."""

from contextlib import contextmanager
from functools import cached_property
from itertools import count

from launcher.postgres import MISSING, create_database, programs, scratch_postgres
from tests.support.needs import missing
from tests.support.server import Installation


class Databases:
    def __init__(self, server):
        self.server = server
        self.url = server.url
        self._numbers = count()

    def new_database(self, *, migrated=False):
        name = f"installation_{next(self._numbers)}"
        return create_database(self.url(), name, self._migrated if migrated else "template1")

    @cached_property
    def _migrated(self):
        url = create_database(self.url(), "migrated")
        Installation(self.server.folder.parent / "template", CHATAPP_DATABASE_URL=url).run("migrate")
        return "migrated"


@contextmanager
def postgres():
    if programs() is None:
        missing(MISSING)
    with scratch_postgres("fsync=off") as server:
        yield Databases(server)
