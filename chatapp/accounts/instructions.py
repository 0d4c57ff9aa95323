"""A user's standing instructions."""

from chatapp.core import limits
from chatapp.core.errors import TooLarge
from chatapp.core.text import clean
from chatapp.models import User
from chatapp.models.transactions import writing


def change(user: User, text: str) -> None:
    """They hold from the next run on, in every conversation."""
    if len(text) > limits.INSTRUCTIONS_CHARS:
        raise TooLarge(
            f"instructions: holds up to {limits.INSTRUCTIONS_CHARS:,} characters, and this has {len(text):,}."
        )
    user.instructions = clean(text.strip())
    with writing():
        user.save(update_fields=["instructions"])
