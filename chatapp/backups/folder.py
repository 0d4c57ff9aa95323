"""The data folder's part in a backup: the generated secret, the encryption keys and the translations."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from chatapp.backups.manifest import KEYS, LOCALE, SECRET, belongs_in_folder

_STAGE = ".restoring-"


def files() -> dict[str, bytes]:
    """A secret from the environment is not among them: it must not be kept where the data is."""
    root: Path = settings.DATA_DIR
    paths = [*([root / SECRET] if settings.SECRET_KEY_IS_GENERATED else []), root / KEYS]
    named = {path.relative_to(root).as_posix(): path for path in [*paths, *(root / LOCALE).rglob("*")]}
    return {
        name: path.read_bytes() for name, path in named.items() if path.is_file() and belongs_in_folder(name)
    }


def place_for(kind: str, suffix: str = "") -> Path:
    """A free name among the backups that chatapp takes by itself."""
    kept: Path = settings.DATA_DIR / "backups"
    kept.mkdir(mode=0o700, exist_ok=True)
    give_to_owner(kept)
    return kept / f"{kind}-{timezone.now():%Y%m%d-%H%M%S-%f}{suffix}"


@contextmanager
def stage() -> Iterator[Path]:
    """For what a restore prepares. Under the lock, any other is left from one that was killed."""
    for stale in settings.DATA_DIR.glob(f"{_STAGE}*"):
        shutil.rmtree(stale)
    with tempfile.TemporaryDirectory(prefix=_STAGE, dir=settings.DATA_DIR) as name:
        yield Path(name)


def write(staged: Path, contents: Mapping[str, bytes]) -> None:
    for name, content in contents.items():
        (path := staged / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        path.write_bytes(content)
        sync(path)


def install(staged: Path) -> None:
    """Only renames, which need no room. What is replaced goes away with the stage."""
    root: Path = settings.DATA_DIR
    if (staged / SECRET).exists():
        (staged / SECRET).replace(root / SECRET)
        if (staged / KEYS).exists():
            (staged / KEYS).replace(root / KEYS)
        else:
            (root / KEYS).unlink(missing_ok=True)
    if (staged / LOCALE).exists():
        if os.path.lexists(root / LOCALE):
            (root / LOCALE).replace(staged / "replaced-locale")
        (staged / LOCALE).replace(root / LOCALE)
    sync(root)


def give_to_owner(path: Path) -> None:
    """Under sudo, the server must still be able to read and write it."""
    owner = settings.DATA_DIR.stat()
    if os.name == "posix" and os.geteuid() == 0 and owner.st_uid and path.exists():
        for each in (path, *path.rglob("*")):
            os.chown(each, owner.st_uid, owner.st_gid, follow_symlinks=False)


def sync(path: Path) -> None:
    """Of a file or a folder."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
