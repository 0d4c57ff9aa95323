"""The languages on offer: English, and each that has a catalogue of our own strings."""

from pathlib import Path

from django.utils.translation import to_language


def offered(*folders: Path) -> list[tuple[str, str]]:
    """Django and allauth have many more, in which only their own few strings would be translated."""
    compiled = (path for folder in folders for path in folder.glob("*/LC_MESSAGES/django.mo"))
    codes = {"en", *(to_language(path.parent.parent.name) for path in compiled)}
    return [(code, code) for code in sorted(codes)]
