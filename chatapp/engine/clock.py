"""A time limit that stands still while its run waits for a person."""

import time


class Clock:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._deadline = time.monotonic() + seconds
        self._paused_at: float | None = None

    @property
    def left(self) -> float:
        return self._deadline - (time.monotonic() if self._paused_at is None else self._paused_at)

    def extend(self, seconds: float) -> None:
        self._deadline += seconds

    def hold(self, paused: bool) -> None:
        if paused and self._paused_at is None:
            self._paused_at = time.monotonic()
        elif not paused and self._paused_at is not None:
            self._deadline += time.monotonic() - self._paused_at
            self._paused_at = None
