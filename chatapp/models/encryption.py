"""Secrets at rest. A column that holds one is named `encrypted_…`, by which rotation finds it."""

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from chatapp.core.errors import Unavailable
from chatapp.models import keys


def encrypt(secret: str) -> str:
    return cipher().encrypt(secret.encode()).decode() if secret else ""


def decrypt(stored: str) -> str:
    try:
        return cipher().decrypt(stored).decode() if stored else ""
    except InvalidToken:
        raise Unavailable(
            "A stored API key cannot be read, because the server's secret key has changed. "
            "Staff can enter the API key again in the console."
        ) from None


def cipher() -> MultiFernet:
    return MultiFernet(map(Fernet, keys.in_order()))
