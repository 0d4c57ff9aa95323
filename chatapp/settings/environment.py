"""Reading the `CHATAPP_*` variables. A bad value is refused here, by name."""

import os
import secrets
import tempfile
from contextlib import suppress
from email.utils import parseaddr
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

import platformdirs
from django.core.exceptions import ImproperlyConfigured

from chatapp.core import outages

POSTGRES_CONNECTIONS = 10


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def number(name: str, *, least: int = 1) -> int | None:
    if not (value := text(name)):
        return None
    if not (value.isdecimal() and least <= int(value) < 2**31):
        bound = f"above {least - 1}" if least else "from 0 up"
        raise ImproperlyConfigured(f"{name} must be a whole number {bound}, not {value!r}.")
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


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(entry, strict=False) for entry in text(name).replace(",", " ").split()]
    except ValueError:
        raise ImproperlyConfigured(
            f"{name} must list addresses or networks, such as 127.0.0.1,10.0.0.0/8."
        ) from None


def mail_server() -> dict[str, Any] | None:
    """The arguments of Django's SMTP backend. Only `?tls=off` lets a link or a password travel in clear."""
    if (parts := url("CHATAPP_SMTP_URL", "smtp", "smtps")) is None:
        return None
    implicit = parts.scheme == "smtps"
    if not parts.hostname or parts.path.strip("/") or parts.query not in ("", "" if implicit else "tls=off"):
        raise ImproperlyConfigured(
            "CHATAPP_SMTP_URL must be like smtp://user:password@host:587, smtps://user:password@host:465 "
            "or smtp://host:25?tls=off."
        )
    return {
        "host": parts.hostname,
        "port": parts.port or (465 if implicit else 25 if parts.query else 587),
        "username": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
        "use_ssl": implicit,
        "use_tls": not implicit and not parts.query,
    }


def mail_sender(public_host: str) -> str:
    sender = text("CHATAPP_MAIL_FROM") or f"chatapp@{public_host}"
    if not (sender.isprintable() and all(parseaddr(sender)[1].partition("@"))):
        raise ImproperlyConfigured(
            "CHATAPP_MAIL_FROM must be like chat@example.org or Chat <chat@example.org>."
        )
    return sender


def redis_url() -> str:
    """Empty outside a cluster."""
    if (parts := url("CHATAPP_REDIS_URL", "redis", "rediss", "unix")) is None:
        return ""
    if not (parts.path.strip("/") if parts.scheme == "unix" else parts.hostname):
        raise ImproperlyConfigured("CHATAPP_REDIS_URL must be like redis://host:6379 or unix:///path.")
    if not text("CHATAPP_DATABASE_URL"):
        raise ImproperlyConfigured(
            "CHATAPP_REDIS_URL makes a cluster, which needs PostgreSQL. "
            "Set CHATAPP_DATABASE_URL too, or unset it to serve from one process."
        )
    return text("CHATAPP_REDIS_URL")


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
            "ENGINE": "chatapp.settings.sqlite",
            "NAME": folder / "chatapp.sqlite3",
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 20,
                # FULL: what a client has seen survives a power cut too. Group commit pays for it.
                # Only some builds overwrite what is erased unless they are told to.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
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
            # A host that vanishes closes nothing, and by the system's defaults a query would wait for hours.
            "keepalives_idle": 10,
            "keepalives_interval": 5,
            "keepalives_count": 4,
            "tcp_user_timeout": 30_000,
            **dict(parse_qsl(parts.query)),
            "pool": {
                "min_size": 1,
                "max_size": POSTGRES_CONNECTIONS,
                "timeout": 10,
                "reconnect_timeout": 2,
                "reconnect_failed": outages.on_failed_reconnect,
            },
        },
    }
