"""Tools with which an agent explores documents as it would a folder. No connection outlives a call."""

from chatapp.tools.documents.finding import search
from chatapp.tools.documents.listing import ls
from chatapp.tools.documents.matching import grep
from chatapp.tools.documents.reading import read

__all__ = ["grep", "ls", "read", "search"]

NAMES = ("ls", "grep", "read", "search")
