"""Settings that are well-formed and yet unwise."""

import difflib
import os
import re
import socket
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings

import chatapp
from chatapp.doctor.findings import Finding, first_line, ok, warn
from chatapp.doctor.loading import Loaded
from chatapp.tools import registry

KEY_CHARS = 50
"""What Django's check for deployments asks."""
_CONNECT_SECONDS = 3


def check(loaded: Loaded) -> Iterator[Finding]:
    doubts = [*_unknown_variables(), *_unsafe_choices()]
    yield from doubts
    registry.available()  # Raises for a broken module in CHATAPP_TOOL_MODULES.
    if not (doubts or loaded.findings):
        yield ok(f"All are valid. The data folder is {loaded.folder}.")


def traces() -> Iterator[Finding]:
    from chatapp.telemetry.tracer import Tracer

    try:
        Tracer()
    except (ValueError, RuntimeError) as error:
        yield warn(f"They are off: {first_line(error)}.", "Mend that OTEL_ variable.")
        return
    address = urlsplit(settings.TRACES_ENDPOINT)
    port = address.port or (443 if address.scheme == "https" else 80)
    try:
        socket.create_connection((address.hostname, port), _CONNECT_SECONDS).close()
    except OSError as error:
        yield warn(
            f"The collector at {address.hostname}:{port} takes no connection: {first_line(error)}.",
            "Start it, or mend OTEL_EXPORTER_OTLP_ENDPOINT. OTLP over HTTP usually has port 4318.",
        )
    else:
        yield ok(f"The collector at {address.hostname}:{port} takes connections.")


def _unknown_variables() -> Iterator[Finding]:
    """The source is the one list of them that cannot fall behind."""
    sources = Path(chatapp.__file__).parent.rglob("*.py")
    known = {name.decode() for path in sources for name in re.findall(rb"CHATAPP_\w+", path.read_bytes())}
    for name in sorted(name for name in os.environ.keys() - known if name.startswith("CHATAPP_")):
        similar = difflib.get_close_matches(name, known, 1, cutoff=0.8)
        yield warn(
            f"chatapp does not read {name}.", f"Did you mean {similar[0]}?" if similar else "Unset it."
        )


def _unsafe_choices() -> Iterator[Finding]:
    public = urlsplit(settings.PUBLIC_URL)
    if public.scheme == "http" and public.hostname not in ("localhost", "127.0.0.1", "::1"):
        yield warn(
            "CHATAPP_PUBLIC_URL is not https, so passwords and messages travel in clear.",
            "Put a proxy with a certificate in front, and give its https address.",
        )
    if len(settings.SECRET_KEY) < KEY_CHARS:
        yield warn(
            f"CHATAPP_SECRET_KEY has under {KEY_CHARS} characters.",
            "Change to a long random one. `chatapp rotatekey` encrypts the stored keys anew.",
        )
    if settings.LOGGING["formatters"]["ours"]["error_text"]:
        yield warn("The log may quote messages.", "Unset CHATAPP_LOG_ERROR_TEXT once you have what you need.")
