"""Loading the settings without leaving a file behind, and in spite of bad ones."""

import os
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

import django
import platformdirs
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from chatapp.doctor.findings import Finding, fail


@dataclass
class Loaded:
    folder: Path
    """The data folder, which may not exist."""
    has_key: bool = True
    usable: bool = False
    refused: set[str] = field(default_factory=set)
    """The variables that had to be set aside."""
    findings: list[Finding] = field(default_factory=list)

    def lacks(self, *prefixes: str) -> bool:
        return any(name.startswith(prefixes) for name in self.refused)


def load(scratch: Path) -> Loaded:
    """The settings would make the data folder and a key, perhaps as another user than the server's."""
    chosen = os.environ.get("CHATAPP_DATA_DIR", "").strip()
    folder = Path(chosen or platformdirs.user_data_path("chatapp", appauthor=False)).expanduser().absolute()
    loaded = Loaded(folder)
    if not (os.access(folder, os.X_OK) and folder.is_dir()):
        os.environ["CHATAPP_DATA_DIR"] = str(scratch)
    if not (os.environ.get("CHATAPP_SECRET_KEY", "").strip() or os.access(folder / "secret.key", os.F_OK)):
        _stand_in_for_the_key(loaded)
    while not loaded.usable:
        try:
            settings.INSTALLED_APPS  # noqa: B018 - This loads them.
        except ImproperlyConfigured as error:
            if not _set_aside(loaded, str(error)):
                return loaded
        else:
            loaded.usable = True
    django.setup()
    return loaded


def _set_aside(loaded: Loaded, complaint: str) -> bool:
    """Returns whether another try may get further."""
    named = re.findall(r"\b(?:CHATAPP|OTEL)_[A-Z0-9_]+", complaint)
    if loaded.refused.isdisjoint(named):  # Else it only follows from an earlier one.
        remedy = "Set or unset it in the server's environment, and restart." if named else ""
        loaded.findings.append(fail(complaint, remedy))
    if "secret.key" in complaint and loaded.has_key:
        loaded.refused.add("CHATAPP_SECRET_KEY")
        _stand_in_for_the_key(loaded)
        return True
    for name in named:
        if name != "CHATAPP_DATA_DIR" and os.environ.pop(name, None) is not None:
            loaded.refused.add(name)
            return True
    return False


def _stand_in_for_the_key(loaded: Loaded) -> None:
    loaded.has_key = False
    os.environ["CHATAPP_SECRET_KEY"] = secrets.token_urlsafe(48)
