"""The product's settings, on a scratch folder and blind to the developer's own configuration."""

import atexit
import os
import shutil
import tempfile

for _name in [name for name in os.environ if name.startswith(("CHATAPP_", "OTEL_"))]:
    del os.environ[_name]
_folder = os.environ["CHATAPP_DATA_DIR"] = tempfile.mkdtemp(prefix="chatapp-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)

ON_POSTGRESQL = os.environ.get("TEST_DATABASE") == "postgresql"
if ON_POSTGRESQL:  # conftest.py starts the server, and fills in where it is.
    os.environ["CHATAPP_DATABASE_URL"] = "postgresql://chatapp@/postgres"

from chatapp.settings import *  # noqa: E402, F403
from chatapp.settings import DATA_DIR, DATABASES, MIDDLEWARE  # noqa: E402
from tests.support import flushing  # noqa: E402

flushing.allow()

if not ON_POSTGRESQL:
    # A file, not memory: the journal and the actions reach it from threads of their own.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # No test cuts the power.
MIDDLEWARE = [*MIDDLEWARE, "tests.support.openapi.checking"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
LOCAL_MODEL = "off"
MODEL_TITLES = False  # Their requests would take the replies that a test has queued.
EMBEDDING_MODEL = os.environ["CHATAPP_EMBEDDING_MODEL"] = "off"  # Child processes read the variable.
START_INGEST_WORKER = False  # It would not find this database. See support/documents.py.
