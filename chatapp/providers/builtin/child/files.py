"""Puts a model's GGUF file in place. A file has its final name only once it is whole."""

import errno
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from chatapp.providers.builtin.protocol import Progress
from chatapp.providers.builtin.sources import WEIGHTS, Source
from chatapp.providers.builtin.status import CannotRun


def obtain(source: Source, report: Callable[[Progress], None]) -> None:
    if source.is_on_disk():
        return
    target = Path(source.path)
    workspace = target.with_suffix(".partial")
    report(Progress("downloading" if source.repo else "converting"))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if source.is_on_disk():  # Another server made it while this one waited.
                return
            workspace.mkdir(exist_ok=True)
            try:
                made = _make(source, workspace, report)
                with made.open("rb+") as file:
                    os.fsync(file.fileno())
            except OSError:
                shutil.rmtree(workspace)  # A full disk gets its space back.
                raise
            made.replace(target)
            shutil.rmtree(workspace)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise CannotRun(f"The disk that holds {target.parent} is full. Free some space.") from error
        raise CannotRun(f"It could not be saved in {target.parent}: {error.strerror or error}.") from error


def _make(source: Source, workspace: Path, report: Callable[[Progress], None]) -> Path:
    # Imported late: a start with the file in place needs neither their time nor their memory.
    from chatapp.providers.builtin.child import convert, hub

    folder = Path(source.folder) if source.folder else workspace
    if source.repo:
        file = source.file or hub.choose_file(source.repo)
        if file != WEIGHTS:
            hub.download(source.repo, file, workspace / "download.gguf", report)
            return workspace / "download.gguf"
        for name in (convert.CONFIG, convert.TOKENIZER):
            hub.download(source.repo, name, folder / name, lambda _: None)
        convert.read_description(folder)  # Refuses another kind of model before the long download.
        hub.download(source.repo, WEIGHTS, folder / WEIGHTS, report)
    report(Progress("converting"))
    convert.convert(folder, workspace / "converted.gguf")
    return workspace / "converted.gguf"
