"""The `chatapp` command."""

import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chatapp.settings")
    try:
        from django.conf import settings

        settings.INSTALLED_APPS  # noqa: B018 - Django itself would put off a bad setting until its first use.
        execute_from_command_line(["chatapp", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(f"chatapp: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
