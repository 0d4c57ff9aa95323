"""What the search services have in common."""

from dataclasses import dataclass

HITS = 8
RESPONSE_BYTES = 2 * 2**20


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    excerpt: str
    date: str
    """In ISO 8601, or empty."""
