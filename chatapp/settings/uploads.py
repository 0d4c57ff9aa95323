"""Where uploaded files are kept: in the data folder, or in S3."""

import re
from contextlib import suppress
from importlib.util import find_spec
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

from chatapp.settings import environment

# The value is not repeated: someone may have put a secret into it.
_FORM = (
    "CHATAPP_S3_URL must be like s3://bucket/prefix?endpoint=https://host:9000&region=name, where all after "
    "the bucket is optional. Credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
)


def storages() -> dict[str, dict[str, Any]]:
    uploads: dict[str, Any] = {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    if url := environment.text("CHATAPP_S3_URL"):
        uploads = {"BACKEND": "chatapp.knowledge.s3.Storage", "OPTIONS": _s3_options(url)}
        if not (find_spec("storages") and find_spec("boto3")):
            raise ImproperlyConfigured(
                "CHATAPP_S3_URL needs the s3 extra. Install chatapp as before, with [s3] after its name or "
                "path: pip install '.[s3]'"
            )
    static = {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}
    return {"default": uploads, "staticfiles": static}


def _s3_options(url: str) -> dict[str, str | None]:
    with suppress(ValueError):
        parts = urlsplit(url)
        options = dict(parse_qsl(parts.query, strict_parsing=True))
        endpoint, region = options.pop("endpoint", None), options.pop("region", None)
        prefix = unquote(parts.path).strip("/")
        if (
            parts.scheme == "s3"
            and re.fullmatch(r"[\w.-]{3,255}", parts.netloc, re.ASCII)
            and not (options or {".", ".."} & set(prefix.split("/")))
            and (endpoint is None or _is_endpoint(endpoint))
            and (region is None or re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", region, re.IGNORECASE))
        ):
            place = {"bucket_name": parts.netloc, "location": prefix}
            return {**place, "endpoint_url": endpoint, "region_name": region}
    raise ImproperlyConfigured(_FORM)


def _is_endpoint(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme in ("http", "https") and bool(parts.hostname and parts.port != 0) and "@" not in url
