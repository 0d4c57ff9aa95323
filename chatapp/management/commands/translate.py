"""`chatapp translate LANGUAGE`"""

import re
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.utils.translation import get_language_info, to_language, to_locale

from chatapp.management import base, catalogue


class Command(base.Command):
    help = "Write or update a language's catalogue of the page's strings, and compile it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("language", metavar="LANGUAGE", help="a code such as de or pt-br")

    def prepare(self, **options: Any) -> None:
        """It needs no database."""

    def handle(self, *args: Any, **options: Any) -> None:
        language = to_language(options["language"])
        if not _is_known(language):
            raise CommandError(f"Django knows no language {language!r}. Give a code such as de or pt-br.")
        path = settings.DATA_DIR / "locale" / to_locale(language) / "LC_MESSAGES" / "django.po"
        catalogue.gather(path)
        self.stdout.write(f"{path}: {catalogue.compile_beside(path)}")


def _is_known(language: str) -> bool:
    try:
        get_language_info(language)
    except KeyError:
        return False
    return bool(re.fullmatch(r"[a-z]+(-[a-z]+)?", language))
