"""The rhythm that a process's streams share.

Waking up costs more than the token that one wakes up for. So the streams of all models are read together, on
the beat, and the journal commits what they brought just after it.
"""

from time import monotonic

SECONDS = 0.05


def seconds_until_next(*, plus: float = 0) -> float:
    """The time until the next moment that lies `plus` seconds after a beat."""
    return SECONDS - (monotonic() - plus) % SECONDS
