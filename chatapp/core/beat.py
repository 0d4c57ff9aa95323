"""The rhythm that a process's streams share.

Waking up costs more than the token that one wakes up for. So the streams of all models are read together, on
the beat, and the journal commits what they brought just after it. The more streams there are, the longer the
beat: their pieces grow, and their number does not.
"""

from time import monotonic

SECONDS = 0.05
LONGEST_SECONDS = 0.25
PIECES_A_SECOND = 400
"""Of all streams together, while the beat lies between its bounds."""
WORKER_PIECES_A_SECOND = 200
"""Each of a worker's costs about twice as much: it goes through PostgreSQL and Redis, and then a server."""


class Beat:
    def __init__(self) -> None:
        self.pieces_a_second = PIECES_A_SECOND
        self._next = 0.0
        self._streams = 0

    def next(self) -> float:
        """Its time by `monotonic`. It is set only after the last, so a loop that lags has longer beats."""
        if (now := monotonic()) >= self._next:
            self._next = now + min(max(SECONDS, self._streams / self.pieces_a_second), LONGEST_SECONDS)
            self._streams = 0
        return self._next

    def join(self) -> float:
        """As `next`, for a stream that rests until then."""
        time = self.next()
        self._streams += 1
        return time


shared = Beat()
