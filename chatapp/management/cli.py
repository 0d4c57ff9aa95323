"""The `chatapp` command."""

import os
import sys
from importlib.metadata import version

_DJANGOS_OWN_ON_DATA = {
    "clearsessions",
    "dumpdata",
    "flush",
    "loaddata",
    "remove_stale_contenttypes",
    "shell",
}


def main() -> None:
    try:
        match sys.argv[1:]:
            case ["ask", *arguments]:
                _ask(arguments)
            case ["help", "ask"]:
                _ask(["--help"])
            case ["doctor", *arguments]:
                _doctor(arguments)
            case ["help", "doctor"]:
                _doctor(["--help"])
            case arguments if "--version" in arguments or arguments == ["version"]:
                sys.stdout.write(f"chatapp {version('chatapp')}\n")
            case arguments:
                _manage(arguments)
    except KeyboardInterrupt:
        sys.exit(130)


def _ask(arguments: list[str]) -> None:
    """It is a client of some server, so it needs neither Django nor a data folder."""
    from chatapp.client.terminal import command

    if status := command.main(arguments):
        sys.exit(status)


def _doctor(arguments: list[str]) -> None:
    """It loads the settings itself, to report on them."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chatapp.settings")
    from chatapp.doctor import command

    if status := command.main(arguments):
        sys.exit(status)


def _manage(arguments: list[str]) -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chatapp.settings")
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    try:
        settings.INSTALLED_APPS  # noqa: B018 - Django itself would put off a bad setting until its first use.
        if arguments in ([], ["help"], ["--help"], ["-h"]):
            sys.stdout.write(_usage())
        else:
            if arguments[0] in _DJANGOS_OWN_ON_DATA:
                _refuse_newer_database()
            execute_from_command_line(["chatapp", *arguments])
    except ImproperlyConfigured as error:
        sys.exit(f"chatapp: {error}")


def _refuse_newer_database() -> None:
    import django
    from django.core.management import CommandError

    django.setup()
    from chatapp.management import base

    try:
        base.refuse_newer()
    except CommandError as error:
        sys.exit(f"CommandError: {error}")


def _usage() -> str:
    import django
    from django.core.management import get_commands, load_command_class

    from chatapp.client.terminal.options import SUMMARY
    from chatapp.doctor import command as doctor

    django.setup()
    own = {
        name: load_command_class(app, name).help for name, app in get_commands().items() if app == "chatapp"
    }
    listed = own | {"ask": SUMMARY, "doctor": doctor.SUMMARY}
    width = max(map(len, listed))
    rows = "".join(f"  {name:{width}}  {listed[name]}\n" for name in sorted(listed))
    return (
        f"usage: chatapp COMMAND [options]\n       chatapp --version\n\ncommands:\n{rows}\n"
        "`chatapp COMMAND --help` lists a command's options.\n"
    )
