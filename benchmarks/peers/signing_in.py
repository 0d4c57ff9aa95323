"""`COUNT` makes that many users, and prints the cookie of a session of each.

The form would hash a password for each, and lets only 30 a minute in from one address.
"""

import os
import sys

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "chatapp.settings"
django.setup()

from django.conf import settings  # noqa: E402
from django.test import Client  # noqa: E402

from chatapp.accounts import users  # noqa: E402
from chatapp.models import Tenant  # noqa: E402
from chatapp.models.transactions import writing  # noqa: E402


def main(count: int) -> None:
    with writing():
        tenant = Tenant.objects.get(slug=Tenant.DEFAULT)
        for number in range(count):
            browser = Client()
            browser.force_login(users.add(f"user-{number}", tenant))
            print(f"{settings.SESSION_COOKIE_NAME}={browser.cookies[settings.SESSION_COOKIE_NAME].value}")


if __name__ == "__main__":
    main(int(sys.argv[1]))
