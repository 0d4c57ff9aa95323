"""Downloads from the Hugging Face hub.

The hub's client supplies the address, token, proxy and offline mode. The transfer is done here, because
`hf_hub_download` neither resumes after a restart nor checks what it got against the checksum.
"""

import errno
import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import HfApi, constants, get_hf_file_metadata, get_session, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

from chatapp.providers.builtin.protocol import Progress
from chatapp.providers.builtin.sources import WEIGHTS
from chatapp.providers.builtin.status import CannotRun

MAX_SILENCE_SECONDS = 120
REPORT_SECONDS = 0.5
QUANTISATIONS = ("q4_k_m", "q8_0")

# Parts of a split model, and the image encoders that accompany some models.
_NOT_A_WHOLE_MODEL = re.compile(r"-\d{5}-of-\d{5}\.gguf$|mmproj")


def choose_file(repo: str) -> str:
    """The repository's GGUF file or, failing that, its weights to convert."""
    with _explained(repo):
        listing = HfApi().model_info(repo, timeout=min(constants.HF_HUB_ETAG_TIMEOUT, MAX_SILENCE_SECONDS))
    names = sorted(file.rfilename for file in listing.siblings or ())
    models = [name for name in names if name.endswith(".gguf") and not _NOT_A_WHOLE_MODEL.search(name)]
    usual = [name for kind in QUANTISATIONS for name in models if kind in name.lower()]
    if usual or len(models) == 1:
        return (usual or models)[0]
    if models:
        raise CannotRun(f"It has several files. Name one, as in CHATAPP_LOCAL_MODEL={repo}:{models[0]}.")
    if WEIGHTS in names:
        return WEIGHTS
    raise CannotRun(f"{repo} holds no model in a single GGUF file. Choose a repository that does.")


def download(repo: str, file: str, target: Path, report: Callable[[Progress], None]) -> None:
    """Fetch a file, going on from what `target` holds if the result can be checked."""
    with _explained(repo):
        url = hf_hub_url(repo, file)
        remote = get_hf_file_metadata(url, timeout=min(constants.HF_HUB_ETAG_TIMEOUT, MAX_SILENCE_SECONDS))
    size = remote.size or 0
    # The tag of a large file is its SHA-256.
    checksum = remote.etag if re.fullmatch(r"[0-9a-f]{64}", remote.etag or "") else None
    if not (checksum and target.exists() and target.stat().st_size <= size):
        target.write_bytes(b"")
    if shutil.disk_usage(target).free < size - target.stat().st_size:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    while (before := target.stat().st_size) < size or not size:
        try:
            _append(repo, url, target, size, report)
            break
        except CannotRun:
            # A broken connection is taken up again for as long as that gets further.
            if not checksum or target.stat().st_size <= before:
                raise

    with target.open("rb") as saved:
        damaged = checksum and hashlib.file_digest(saved, "sha256").hexdigest() != checksum
    if damaged or (size and target.stat().st_size != size):
        target.unlink()
        raise CannotRun(f"The download of {file} arrived damaged. Try again.")


def _append(repo: str, url: str, target: Path, size: int, report: Callable[[Progress], None]) -> None:
    with target.open("r+b") as file:
        reported = 0.0
        for offset, chunk in _chunks(repo, url, target.stat().st_size):
            if file.tell() != offset:
                file.seek(offset)
            file.write(chunk)
            if time.monotonic() - reported > REPORT_SECONDS or file.tell() == size:
                reported = time.monotonic()
                report(Progress("downloading", file.tell(), size))


def _chunks(repo: str, url: str, offset: int) -> Iterator[tuple[int, bytes]]:
    """The file from `offset` on, or from its start if the server cannot skip: each piece with its place."""
    timeout = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, MAX_SILENCE_SECONDS)
    with _explained(repo):
        headers = build_hf_headers() | {"Accept-Encoding": "identity"}
        if offset:
            headers["Range"] = f"bytes={offset}-"
        with get_session().stream(
            "GET", url, headers=headers, timeout=timeout, follow_redirects=True
        ) as reply:
            hf_raise_for_status(reply)
            offset = offset if reply.status_code == 206 else 0
            for chunk in reply.iter_bytes():
                yield offset, chunk
                offset += len(chunk)


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    try:
        yield
    except OfflineModeIsEnabled as error:
        raise CannotRun("It has not been downloaded, and HF_HUB_OFFLINE is set.") from error
    except HfHubHTTPError as error:
        status = error.response.status_code
        advice = {
            401: "Check the name, and set HF_TOKEN if the model is private or gated.",
            403: "The network may block it, or it may need HF_TOKEN.",
            404: "Check the name.",
        }.get(status, "Try again later.")
        raise CannotRun(f"The download of {repo} was refused (HTTP {status}). {advice}") from error
    except Exception as error:  # The client's own HTTP library, and so its errors, differ between versions.
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise CannotRun(f"The download failed ({cause}). Check the network connection.") from error
