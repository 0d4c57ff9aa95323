"""How far the built-in model has come, and what stopped it."""

from dataclasses import dataclass
from typing import Literal

State = Literal["idle", "downloading", "converting", "loading", "ready", "failed"]


@dataclass(frozen=True)
class Status:
    state: State
    name: str = ""
    done_bytes: int = 0
    total_bytes: int = 0
    """The size of the download, or 0 if it is unknown."""
    reason: str = ""
    """If failed, why, and how to mend it. Otherwise why the preferred model is not in use, if it is not."""
    is_fallback: bool = False


class CannotRun(Exception):
    """Why a model cannot be used, in whole sentences that are fit to show."""
