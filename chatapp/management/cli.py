"""The `chatapp` command."""

import os
import sys
from importlib.metadata import version

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chatapp.settings")
    arguments = sys.argv[1:]
    if "--version" in arguments or arguments == ["version"]:
        sys.stdout.write(f"chatapp {version('chatapp')}\n")
        return
    try:
        from django.conf import settings

        settings.INSTALLED_APPS  # noqa: B018 - Django itself would put off a bad setting until its first use.
        if arguments in ([], ["help"], ["--help"], ["-h"]):
            sys.stdout.write(_usage())
        else:
            execute_from_command_line(["chatapp", *arguments])
    except ImproperlyConfigured as error:
        sys.exit(f"chatapp: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _usage() -> str:
    django.setup()
    own = {
        name: load_command_class(app, name).help for name, app in get_commands().items() if app == "chatapp"
    }
    listed = own | {"changepassword": "Set a user's password."}
    width = max(map(len, listed))
    rows = "".join(f"  {name:{width}}  {listed[name]}\n" for name in sorted(listed))
    return (
        f"usage: chatapp COMMAND [options]\n       chatapp --version\n\ncommands:\n{rows}\n"
        "`chatapp COMMAND --help` lists a command's options.\n"
    )
