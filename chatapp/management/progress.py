"""A command's progress: a bar on a terminal, and elsewhere a plain line now and then."""

import sys
import time
from typing import Self

from django.core.management.base import OutputWrapper
from tqdm import tqdm

LINE_SECONDS = 5
_BAR = "{desc:<9} {percentage:3.0f}% |{bar}| {n:,}/{total:,} [{elapsed}, {remaining} to go]"


class Progress:
    def __init__(self, output: OutputWrapper, label: str, total: int) -> None:
        self._output, self._label, self._total = output, label, total
        self._bar = None
        if total and output.isatty():
            self._bar = tqdm(
                desc=label, total=total, file=sys.stdout, bar_format=_BAR, miniters=0, smoothing=0
            )
        self._written_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def show(self, done: int) -> None:
        done = max(0, min(done, self._total))
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif self._total and time.monotonic() - self._written_at >= LINE_SECONDS:
            self._written_at = time.monotonic()
            self._output.write(f"{self._label}: {done:,} of {self._total:,}")
            self._output.flush()

    def make_way(self) -> None:
        """For a line of other output."""
        if self._bar is not None:
            self._bar.clear()
