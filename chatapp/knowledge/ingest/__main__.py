"""The worker's process. `supervisor` starts it, with a name for its claims."""

import os
import sys

import django
from django.conf import settings

NICENESS = 3
"""No more: on a busy machine it would then sit on SQLite's write lock, and the server would wait for it."""

if __name__ == "__main__":
    # The console and the sign-in pages would take as long to load as all the rest.
    settings.INSTALLED_APPS = ["chatapp", "django.contrib.auth", "django.contrib.contenttypes"]
    django.setup()
    from chatapp.knowledge.ingest.worker import Worker

    os.nice(NICENESS)
    Worker(sys.argv[1]).run()
