"""Secrets at rest, under a key derived from the installation's secret."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from chatapp.core.errors import Unavailable


def encrypt(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode() if secret else ""


def decrypt(stored: str) -> str:
    try:
        return _cipher().decrypt(stored).decode() if stored else ""
    except InvalidToken:
        raise Unavailable(
            "A stored API key cannot be read, because the server's secret key has changed. "
            "Staff can enter the API key again in the console."
        ) from None


def _cipher() -> Fernet:
    key = salted_hmac("chatapp.models.encryption", "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
