"""The variables for metrics, traces and logs."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured

from chatapp.settings import environment

SHORTEST_TOKEN = 16


def metrics_token() -> str:
    token = environment.text("CHATAPP_METRICS_TOKEN")
    if token and not (len(token) >= SHORTEST_TOKEN and all("!" <= character <= "~" for character in token)):
        raise ImproperlyConfigured(
            f"CHATAPP_METRICS_TOKEN must have at least {SHORTEST_TOKEN} ASCII characters and no space. "
            "Make one with: openssl rand -hex 24"
        )
    return token


def traces_endpoint() -> str:
    """Where spans go, or nothing if they are off. OpenTelemetry's SDK reads its other variables itself."""
    exporter = environment.text("OTEL_TRACES_EXPORTER").lower()
    if environment.text("OTEL_SDK_DISABLED").lower() == "true" or exporter == "none":
        return ""
    if own := environment.url("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http", "https"):
        endpoint = own.geturl()
    elif shared := environment.url("OTEL_EXPORTER_OTLP_ENDPOINT", "http", "https"):
        endpoint = f"{shared.geturl().removesuffix('/')}/v1/traces"
    elif exporter:
        endpoint = "http://localhost:4318/v1/traces"
    else:
        return ""
    choice("OTEL_TRACES_EXPORTER", "otlp", "none")
    own_protocol = "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"
    choice(own_protocol if environment.text(own_protocol) else "OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf")
    return endpoint


def logging() -> dict[str, Any]:
    as_json = choice("CHATAPP_LOG_FORMAT", "text", "json") == "json"
    level = "INFO" if as_json else "WARNING"
    if environment.text("CHATAPP_LOG_LEVEL"):
        level = choice("CHATAPP_LOG_LEVEL", "debug", "info", "warning", "error").upper()
    formatter = {"as_json": as_json, "error_text": environment.flag("CHATAPP_LOG_ERROR_TEXT")}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"ours": {"()": "chatapp.telemetry.logs.Formatter", **formatter}},
        "filters": {"repeats": {"()": "chatapp.telemetry.repeats.Repeats"}},
        "handlers": {
            "console": {"class": "logging.StreamHandler", "formatter": "ours", "filters": ["repeats"]}
        },
        # Below a warning, libraries tell of addresses, statements and bodies.
        "root": {"handlers": ["console"], "level": "ERROR" if level == "ERROR" else "WARNING"},
        "loggers": {"chatapp": {"level": level}, "django": {"handlers": [], "level": "ERROR"}},
    }


def choice(name: str, default: str, *others: str) -> str:
    if (value := environment.text(name).lower() or default) not in (default, *others):
        raise ImproperlyConfigured(f"{name} must be {' or '.join([default, *others])}, not {value!r}.")
    return value
