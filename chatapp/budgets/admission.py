"""Whether a user may start another run."""

from chatapp.models import User


def check(user: User) -> None:
    """Call it in the transaction that adds the run."""
