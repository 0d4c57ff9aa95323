"""Reading the `CHATAPP_*` variables. A bad value is refused here, by name."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

import platformdirs
from django.core.exceptions import ImproperlyConfigured

POSTGRES_CONNECTIONS = 10


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def number(name: str) -> int | None:
    if not (value := text(name)):
        return None
    if not (value.isdecimal() and 0 < int(value) < 2**31):
        raise ImproperlyConfigured(f"{name} must be a whole number above 0, not {value!r}.")
    return int(value)


def flag(name: str) -> bool:
    if (value := text(name).lower()) not in ("", "true", "false", "1", "0", "yes", "no"):
        raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}.")
    return value in ("true", "1", "yes")


def url(name: str, *schemes: str) -> SplitResult | None:
    if not (value := text(name)):
        return None
    with suppress(ValueError):
        parts = urlsplit(value)
        if parts.scheme in schemes and parts.port != 0 and (parts.hostname or "http" not in schemes):
            return parts
    # The value is not repeated: it may hold a password.
    raise ImproperlyConfigured(f"{name} must be an address such as {schemes[0]}://host:port/.")


def data_dir() -> Path:
    path = Path(text("CHATAPP_DATA_DIR") or platformdirs.user_data_path("chatapp", appauthor=False))
    path = path.expanduser().absolute()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {path} cannot be made: {error.strerror}. Choose another with CHATAPP_DATA_DIR."
        ) from None
    return path


def secret_key(folder: Path) -> str:
    """The configured secret, or one that is generated once and kept."""
    if configured := text("CHATAPP_SECRET_KEY"):
        return configured
    path = folder / "secret.key"
    try:
        if not path.exists():
            _write_once(path, secrets.token_urlsafe(48))
        secret = path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"The secret in {path} cannot be used: {error.strerror}.") from None
    if not secret:
        raise ImproperlyConfigured(f"{path} is empty. Restore it, or delete it to have a new one made.")
    return secret


def _write_once(path: Path, content: str) -> None:
    """Of several processes that start together one wins, and none sees half a file."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)


def database(folder: Path) -> dict[str, Any]:
    parts = url("CHATAPP_DATABASE_URL", "postgresql", "postgres")
    if parts is None:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": folder / "chatapp.sqlite3",
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 20,
                # FULL: what a client has seen survives a power cut too. Group commit pays for it.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            },
        }
    if not (name := unquote(parts.path.lstrip("/"))):
        raise ImproperlyConfigured("CHATAPP_DATABASE_URL must end in the name of a database.")
    return {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": name,
        "USER": unquote(parts.username or ""),
        "PASSWORD": unquote(parts.password or ""),
        "HOST": unquote(parts.hostname or ""),
        "PORT": parts.port or "",
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {
            "connect_timeout": 5,
            **dict(parse_qsl(parts.query)),
            "pool": {"min_size": 1, "max_size": POSTGRES_CONNECTIONS, "timeout": 10},
        },
    }
