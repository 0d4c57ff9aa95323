"""Failures, in words fit to show to the person who is waiting for the answer."""

import math
import re
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

import aiohttp

from chatapp.core.http import PrivateAddress
from chatapp.core.proxy import UnusableProxy
from chatapp.core.text import clean, shorten
from chatapp.engine.model import ModelError
from chatapp.providers.openai.endpoint import Endpoint
from chatapp.providers.openai.sse import parse

QUOTE_CHARS = 300
REPORT_BYTES = 64 * 2**10

_TOO_LONG = re.compile(
    r"context[_ ](length|size|window).{0,40}exceed"
    r"|(exceed|longer than|greater than|too (long|large) for).{0,60}context[_ ](length|size|window|limit)"
    r"|maximum (context|prompt|allowed input) length"
    r"|(prompt|input) (is )?too long"
    r"|input token count.{0,40}exceeds"
    r"|exceeded model token limit"
    r"|range of input length"
    r"|reduce the length of the messages"
    r"|`inputs` tokens \+ `max_new_tokens`",
    re.IGNORECASE,
)
# Not "exceeded your current quota", which Gemini also says of its limit per minute.
_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|balance|credits)|exceeded_current_quota|credit balance is too low", re.IGNORECASE
)
_BUSY = re.compile(r"overloaded|rate[_ ]limit|server_error|api_error|unavailable", re.IGNORECASE)
_PASSING = (408, 409, 429, 498)  # The last is Groq's, for a lack of capacity.
_RETRY_DELAY = re.compile(rb'"retryDelay":\s*"(\d{1,9}(?:\.\d+)?)s"')  # Gemini sends no header.
_URL_SECRETS = re.compile(r"(?<=://)[^\s/]*@|\?[\w.%-]{1,100}=[^\s\"']*")
_MASKED_KEY = re.compile(r"[\w-]{0,20}\*{3,}[\w-]*")

_CAUSES = {
    401: "The model's server refused the API key, or needs one",
    403: "The model's server denied access",
    404: "The model's server knows no such model or address",
    405: "The model's address is not that of an OpenAI-compatible API",
    407: "The proxy refused its user name and password, or needs them",
    408: "The model's server gave up waiting for the request",
    413: "The request is too large for the model's server",
    429: "The model's server is getting too many requests",
    529: "The model's server is overloaded",
}


class Reported(Exception):
    """An error in a response that began as a success, still in the server's own words."""

    def __init__(self, report: Mapping[str, object]) -> None:
        super().__init__()
        self.report = report


class Refused(ModelError):
    """A request that the server found wrong, so that a corrected one may succeed."""

    def __init__(self, message: str, body: bytes) -> None:
        super().__init__(message)
        self.body = body
        self.text = body.decode(errors="replace")
        """For deciding, not for showing: it may repeat a secret."""


def refused(endpoint: Endpoint, status: int, headers: Mapping[str, str], body: bytes) -> ModelError:
    """The error for a response whose status is not a success."""
    if 300 <= status < 400:
        return ModelError(
            f"The model's address answered with a redirect (HTTP {status}), and redirects are not followed. "
            "Use the address that it leads to."
        )
    report = parse(body.strip().removeprefix(b"[").removesuffix(b"]"))  # Gemini wraps its error in a list.
    words, labels, _ = _read_report(report or body.decode(errors="replace"))
    if lasting := _lasting(endpoint, words, labels, status):
        return lasting
    cause = _CAUSES.get(
        status, "The model's server " + ("failed" if status >= 500 else "refused the request")
    )
    if words.lstrip().startswith("<"):
        message = f"{cause} (HTTP {status}). It answered with a web page."
    else:
        message = f"{cause} (HTTP {status}).{_quote(endpoint, words)}"
    if status in _PASSING or status >= 500:
        retryable = headers.get("X-Should-Retry") != "false"
        return ModelError(
            message, "unavailable", retryable=retryable, retry_after=_retry_after(headers, body)
        )
    return Refused(message, body) if status in (400, 422) else ModelError(message)


def reported(endpoint: Endpoint, error: Reported, *, answering: bool) -> ModelError:
    words, labels, status = _read_report(error.report)
    if lasting := _lasting(endpoint, words, labels, status):
        return lasting
    message = f"The model's server reported an error.{_quote(endpoint, words or labels)}"
    if not answering and (status in _PASSING or 500 <= status < 600 or _BUSY.search(labels)):
        return ModelError(message, "unavailable", retryable=True)
    return ModelError(message)


def declined(endpoint: Endpoint, reason: str) -> ModelError:
    return ModelError(f"The model or its vendor's filter declined to answer.{_quote(endpoint, reason)}")


def unreachable(endpoint: Endpoint, error: Exception) -> ModelError:
    """The error for a request that got no response. aiohttp's own messages may hold the whole URL."""
    server = f"The model's server at {shorten(endpoint.completions_url().host_port_subcomponent or '', 100)}"
    match error:
        case UnusableProxy():
            return ModelError(str(error))
        case aiohttp.ClientProxyConnectionError():
            cause = "is behind a proxy that could not be reached"
        case aiohttp.ClientHttpProxyError(status=407):
            return ModelError(f"{_CAUSES[407]} (HTTP 407).")
        case aiohttp.ClientHttpProxyError(status=status):
            cause = f"could not be reached through the proxy (HTTP {status})"
            if status < 500:
                return ModelError(f"{server} {cause}.")
        case aiohttp.ClientConnectorCertificateError():
            reason = getattr(error.certificate_error, "verify_message", "it could not be verified")
            return ModelError(
                f"{server} has a TLS certificate that is not trusted: {reason.rstrip('.')}. "
                "To trust an authority of your own, set SSL_CERT_FILE."
            )
        case aiohttp.ClientSSLError():
            return ModelError(f"{server} failed to set up TLS. Check whether it expects http:// instead.")
        case aiohttp.ClientConnectorError(os_error=PrivateAddress()) | PrivateAddress():
            return ModelError(f"{server} has a private or local address. Only a superuser may allow those.")
        case aiohttp.InvalidURL():
            return ModelError(f"{server} has a malformed address.")
        case aiohttp.ClientResponseError():
            return ModelError(f"{server} did not answer in HTTP.")
        case aiohttp.ClientConnectorError(os_error=socket.gaierror()) | socket.gaierror():
            cause = "was not found: its name does not resolve"
        case aiohttp.ClientConnectorError(os_error=ConnectionRefusedError()):
            cause = "refused the connection. It may not be running"
        case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
            cause = "could not be reached"
        case _:
            cause = "closed the connection without answering"
    return ModelError(f"{server} {cause}.", "unavailable", retryable=True)


def disconnected(*, answering: bool) -> ModelError:
    if answering:
        return ModelError("The connection to the model broke before the end of its answer.")
    return ModelError("The connection to the model broke before it answered.", "unavailable", retryable=True)


def _lasting(endpoint: Endpoint, words: str, labels: str, status: int) -> ModelError | None:
    """The two causes that no retry cures, though they may come under a status that invites one."""
    if status != 429 and _TOO_LONG.search(f"{labels} {words}"):
        message = f"The conversation is too long for the model's context.{_quote(endpoint, words)}"
        return ModelError(message, "context_too_long")
    if status == 402 or _NO_CREDIT.search(f"{labels} {words}"):
        return ModelError(f"The model's account is out of credit or quota.{_quote(endpoint, words)}")
    return None


def _read_report(report: object) -> tuple[str, str, int]:
    """The message, the codes and the HTTP status in an error, under whichever keys the vendor nests them."""
    labels, status = "", 0
    while report and not isinstance(report, str):
        match report:
            case [first, *_]:
                report = first
            case {"msg": str(words), "loc": [*path]}:  # From pydantic.
                report = f"{words}: {'.'.join(str(step) for step in path if isinstance(step, str | int))}"
            case dict():
                for value in (report.get("code"), report.get("type"), report.get("status")):
                    if isinstance(value, int):
                        status = value
                    elif isinstance(value, str):
                        labels += f" {value[:100]}"
                inner = [report.get(key) for key in ("error", "message", "detail")]
                # Beside a message, a string under `error` is only the name of the status.
                if isinstance(inner[0], str):
                    inner.reverse()
                report = next((value for value in inner if value and value is not True), None)
            case _:
                break
    return report[:REPORT_BYTES] if isinstance(report, str) else "", labels, status


def _quote(endpoint: Endpoint, words: str) -> str:
    """The server's own words, less the secrets that it may repeat. They go before the text is cut."""
    for secret in (endpoint.api_key.strip(), *endpoint.completions_url().query.values()):
        if len(secret) >= 8:
            words = words.replace(secret, "[hidden]")
        elif secret:  # A placeholder such as "x" is part of many words.
            words = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "[hidden]", words)
    words = _MASKED_KEY.sub("[hidden]", _URL_SECRETS.sub("", words))
    words = shorten(clean(words), QUOTE_CHARS)
    return f" It said: {words}" if words else ""


def _retry_after(headers: Mapping[str, str], body: bytes) -> float | None:
    for name, unit in (("Retry-After-Ms", 0.001), ("Retry-After", 1)):
        value = headers.get(name, "")
        with suppress(ValueError, OverflowError):
            date = parsedate_tz(value)
            seconds = mktime_tz(date) - time.time() if date else float(value) * unit
            if math.isfinite(seconds):
                return max(seconds, 0)
    return float(delay[1]) if (delay := _RETRY_DELAY.search(body)) else None
