"""An import's process. `supervisor` starts it, with its claim."""

import logging
import os
import sys
import threading
from uuid import UUID

import django
from django.conf import settings

from chatapp.core import outages
from chatapp.knowledge.ingest.__main__ import NICENESS


def _end_with_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    # The console and the sign-in pages would take as long to load as all the rest.
    settings.INSTALLED_APPS = ["chatapp", "django.contrib.auth", "django.contrib.contenttypes"]
    django.setup()
    from chatapp.porting.importing import work

    os.nice(NICENESS)
    try:
        work.do(UUID(sys.argv[1]))
    except Exception as failure:
        if not outages.met(failure):
            raise
        logging.getLogger(__package__).warning("An import cannot use the database: %s", failure)
        sys.exit(outages.EXIT_STATUS)
