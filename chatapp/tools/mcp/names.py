"""`SERVER__TOOL`, in the letters and the length that model providers accept."""

import hashlib
import re
from collections.abc import Container, Sequence

SEPARATOR = "__"
NAME_CHARS = 64
SERVER_CHARS = 32
_DIGEST_CHARS = 8
_SERVER = re.compile(r"[A-Za-z0-9]+([-_][A-Za-z0-9]+)*")
_UNFIT = re.compile(r"[^A-Za-z0-9_-]")


def is_server_name(name: object) -> bool:
    return isinstance(name, str) and len(name) <= SERVER_CHARS and bool(_SERVER.fullmatch(name))


def server_of(name: str) -> str | None:
    server, separator, _ = name.partition(SEPARATOR)
    return server if separator and not _UNFIT.search(name) else None


def assign(server: str, tools: Sequence[str], taken: Container[str]) -> dict[str, str]:
    """Our name for each of a server's own.

    One that must be altered ends in a digest of the original, not in a count: agents and approvals refer to
    it, so it must not pass to another tool when the list changes.
    """
    plain = {tool: f"{server}{SEPARATOR}{tool}" for tool in tools}
    names = {
        tool: name
        for tool, name in plain.items()
        if len(name) <= NAME_CHARS and not _UNFIT.search(name) and name not in taken
    }
    used = set(names.values())
    for tool in sorted(plain.keys() - names.keys()):
        stem = _UNFIT.sub("_", plain[tool])[: NAME_CHARS - _DIGEST_CHARS - 1]
        digest = tool
        while tool not in names:
            digest = hashlib.sha256(digest.encode()).hexdigest()
            name = f"{stem}_{digest[:_DIGEST_CHARS]}"
            if name not in used and name not in taken:
                names[tool] = name
                used.add(name)
    return names
