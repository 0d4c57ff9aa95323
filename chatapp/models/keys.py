"""The keys of secrets at rest: those derived from the installation's secret, and those that rotation made."""

import base64
import hashlib
import os
import tempfile
from pathlib import Path

from cryptography.fernet import Fernet
from django.conf import settings
from django.utils.crypto import salted_hmac
from django.utils.encoding import force_bytes

from chatapp.core.errors import Unavailable

MARK_DIGITS = 7


def path() -> Path:
    return Path(settings.DATA_DIR, "encryption.keys")


def in_order() -> list[bytes]:
    """The first encrypts, and all decrypt."""
    own = [derived(secret) for secret in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)]
    return stored() + own if settings.SECRET_KEY_IS_GENERATED else own + stored()


def stored() -> list[bytes]:
    """The newest first. Read each time, so that a running server follows a rotation."""
    try:
        found = path().read_bytes().split()
        for key in found:
            Fernet(key)
    except FileNotFoundError:
        return []
    except (OSError, ValueError):
        raise Unavailable(f"The server's {path().name} is damaged or cannot be read.") from None
    return found


def store(keys: list[bytes]) -> None:
    """Whole and on disk before anything is encrypted with it."""
    folder = path().parent
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
        draft.write(b"\n".join(keys) + b"\n")
        draft.flush()
        os.fsync(draft.fileno())
    if os.name != "posix":
        Path(draft.name).replace(path())
        return
    if os.geteuid() == 0:  # Under sudo, the server must still be able to read it.
        os.chown(draft.name, folder.stat().st_uid, -1)
    Path(draft.name).replace(path())
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def mark(value: str | bytes) -> str:
    """Tells one key from another, and gives neither away."""
    return hashlib.sha256(force_bytes(value)).hexdigest()[:MARK_DIGITS]


def mark_of_secret(secret: str | bytes) -> str:
    return mark(derived(secret))


def marks_in_use() -> set[str]:
    """Of what this process signs with, and of what it encrypts with."""
    return {mark_of_secret(settings.SECRET_KEY), mark(in_order()[0])}


def derived(secret: str | bytes) -> bytes:
    digest = salted_hmac("chatapp.models.encryption", "", secret=secret, algorithm="sha256").digest()
    return base64.urlsafe_b64encode(digest)
