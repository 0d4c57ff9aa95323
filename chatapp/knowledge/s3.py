"""S3 as the storage of uploads. It fails as a disk does, with an OSError, and in bounded time."""

import errno
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from typing import Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ConnectTimeoutError, ReadTimeoutError
from django.core.files import File
from storages.backends.s3 import S3Storage

CONNECT_SECONDS = 5
SILENCE_SECONDS = 15
TRIES = 2
REST_SECONDS = 10
"""After a timeout all requests fail at once for this long, so that few threads wait for a silent S3."""
_IN_MEMORY_BYTES = 2**20


class Storage(S3Storage):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        client = Config(
            connect_timeout=CONNECT_SECONDS,
            read_timeout=SILENCE_SECONDS,
            retries={"mode": "standard", "total_max_attempts": TRIES},
            # Many services that speak S3 refuse the newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        super().__init__(**options, client_config=client, transfer_config=TransferConfig(use_threads=False))
        self._resting_until = 0.0

    @cached_property
    def connection(self) -> Any:
        """One for all threads: each request has a new thread, and a new client costs more than a request."""
        return super().connection

    def _open(self, name: str, mode: str = "rb") -> "File[bytes]":
        """Fetched whole, so that a failure comes here and not in the middle of a response."""
        with self._failing_plainly(), ExitStack() as on_failure:
            copy = on_failure.enter_context(tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES))
            with closing(self.bucket.Object(self._normalize_name(name)).get()["Body"]) as body:
                shutil.copyfileobj(body, copy)
            copy.seek(0)
            on_failure.pop_all()
        return File(copy, name)

    def _save(self, name: str, content: "File[bytes]") -> str:
        with self._failing_plainly():
            return str(super()._save(name, content))

    def delete(self, name: str) -> None:
        with self._failing_plainly():
            super().delete(name)

    def exists(self, name: str) -> bool:
        with self._failing_plainly():
            return bool(super().exists(name))

    def url(self, name: str, *args: Any, **kwargs: Any) -> str:
        raise NotImplementedError(
            "A stored file has no address: chatapp checks who may read it, and sends it."
        )

    @contextmanager
    def _failing_plainly(self) -> Iterator[None]:
        """Users see these messages, so they name neither the endpoint nor the bucket."""
        if time.monotonic() < self._resting_until:
            raise OSError(errno.EIO, "S3 does not answer")
        try:
            yield
        except ClientError as error:
            if (code := error.response.get("Error", {}).get("Code")) == "NoSuchKey":
                raise FileNotFoundError(errno.ENOENT, "S3 has no such file") from error
            raise OSError(errno.EIO, f"S3 refused with {code}") from error
        except (ConnectTimeoutError, ReadTimeoutError) as error:
            self._resting_until = time.monotonic() + REST_SECONDS
            raise OSError(errno.EIO, "S3 does not answer") from error
        except (BotoCoreError, Boto3Error) as error:
            raise OSError(errno.EIO, f"S3 cannot be used ({type(error).__name__})") from error
