"""Gathers the page's strings into a gettext catalogue, and compiles it."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from django.core.management import call_command
from django.template.loader import get_template

import chatapp
from chatapp.core.errors import ChatError, Invalid

_PACKAGE = Path(chatapp.__file__).parent
_KINDS = "|".join(["ChatError", *(kind.__name__ for kind in ChatError.__subclasses__())])
_LITERAL = r'"[^"\n]+"'
_ERROR = re.compile(rf"\b(?:{_KINDS})\(\s*({_LITERAL}|[A-Z_]+)\s*\)")


def gather(catalogue: Path) -> None:
    """Writes `LOCALE/LC_MESSAGES/django.po`. The translations that it has are kept."""
    locale = catalogue.parent.parent.name
    templates = Path(get_template("base.html").origin.name).parent  # type: ignore[attr-defined]
    # In a copy: Django writes beside each template, and an installed package may be read-only.
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(templates, "templates")
        errors: list[str] = []
        for path in sorted(_PACKAGE.rglob("*.py")):
            copy, source = path.relative_to(_PACKAGE), path.read_text("utf-8")
            if copy.parts[0] in ("api", "management"):
                continue
            errors += _fixed_errors(source)
            if "gettext" in source:
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_text(source, "utf-8")
        Path("errors.py").write_text("".join(f"gettext({literal})\n" for literal in errors), "utf-8")
        written = Path("locale", locale, "LC_MESSAGES", "django.po")
        written.parent.mkdir(parents=True)
        if catalogue.exists():
            shutil.copyfile(catalogue, written)
        call_command("makemessages", locale=[locale], add_location="file", no_wrap=True, verbosity=0)
        catalogue.parent.mkdir(parents=True, exist_ok=True)
        catalogue.write_text(_with_every_plural(written.read_text("utf-8")), "utf-8")


def compile_beside(catalogue: Path) -> str:
    """Returns gettext's count of what is translated."""
    compiled = catalogue.with_suffix(".mo")
    command = ["msgfmt", "--check-format", "--statistics", "-o", str(compiled), str(catalogue)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Invalid(done.stderr.strip())
    return done.stderr.strip()


def _with_every_plural(entries: str) -> str:
    """Django leaves room for two forms, however many the language has."""
    forms = re.search(r"nplurals=(\d+)", entries)
    blanks = "".join(f'msgstr[{n}] ""\n' for n in range(int(forms[1]) if forms else 2))
    return re.sub(r'msgstr\[0\] ""\nmsgstr\[1\] ""\n(?=\n|\Z)', blanks, entries)


def _fixed_errors(source: str) -> Iterator[str]:
    """The layers below the page raise errors in English. It looks up those that hold no value."""
    for found in _ERROR.finditer(source):
        text = found[1]
        if constant := re.search(rf"^{re.escape(text)} = ({_LITERAL})$", source, re.MULTILINE):
            text = constant[1]
        if text.startswith('"'):
            yield text
