"""Which servers and workers are live, and how each is set up.

Each holds a lock in its data folder. On PostgreSQL every connection of its pool holds shared advisory locks
too, which other machines see. Those cost no connection, and come back when the pool reconnects. Both kinds
end with the process, however it ends.
"""

import secrets
from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

from django.conf import settings
from django.db import connection
from filelock import FileLock, Timeout

from chatapp.installation.locks import ENDING_WITH_THE_MACHINE
from chatapp.models import keys

_PREFIX = "serving-"


class _Trait(IntEnum):
    """The first half of an advisory lock's key. The second is a mark."""

    NAME = int.from_bytes(b"cha0")
    SECRET = NAME + 1
    OTHER_SECRET = NAME + 2
    STORAGE = NAME + 3
    LANGUAGES = NAME + 4


@dataclass(frozen=True)
class Process:
    """All are marks. Without PostgreSQL there is one machine, and the last two are not told."""

    here: bool
    """Whether it uses this process's data folder."""
    secret: str
    other_secrets: frozenset[str]
    storage: str = ""
    languages: str = ""


class Presence:
    """This process counts as live for as long as this is referred to."""

    def __init__(self) -> None:
        name, own = keys.mark(secrets.token_hex()), this_process()
        _live_here()
        marks = "-".join([name, own.secret, *own.other_secrets])
        self._lock = FileLock(settings.DATA_DIR / f"{_PREFIX}{marks}.lock")
        self._lock.acquire()
        if connection.vendor == "postgresql":
            _connect_with(_marking(name, own))

    def end(self) -> None:
        self._lock.release()
        if connection.vendor == "postgresql":
            _connect_with(connection.Database.Connection)  # type: ignore[attr-defined]


def this_process() -> Process:
    s3: Any = settings.STORAGES["default"].get("OPTIONS", {})
    return Process(
        here=True,
        secret=keys.mark_of_secret(settings.SECRET_KEY),
        other_secrets=frozenset(map(keys.mark_of_secret, settings.SECRET_KEY_FALLBACKS)),
        storage=keys.mark(f"{s3.get('bucket_name')}/{s3.get('location')}"),
        languages=keys.mark(repr(settings.LANGUAGES)),
    )


def live() -> list[Process]:
    """This process too, if it has a `Presence`."""
    found = _live_here()
    if connection.vendor == "postgresql":
        for traits in _traits_by_connection():
            if all(traits[trait] for trait in _Trait if trait != _Trait.OTHER_SECRET):  # Or it is connecting.
                name = traits[_Trait.NAME][0]
                found[name] = Process(
                    here=name in found and found[name].here,
                    secret=traits[_Trait.SECRET][0],
                    other_secrets=frozenset(traits[_Trait.OTHER_SECRET]),
                    storage=traits[_Trait.STORAGE][0],
                    languages=traits[_Trait.LANGUAGES][0],
                )
    return list(found.values())


def _live_here() -> dict[str, Process]:
    """The locks of ended processes are removed."""
    held = {}
    for path in settings.DATA_DIR.glob(f"{_PREFIX}*-*.lock"):
        try:
            FileLock(path).acquire(blocking=False).lock.release()
            path.unlink(missing_ok=True)
        except (Timeout, PermissionError):
            name, secret, *others = path.stem.removeprefix(_PREFIX).split("-")
            held[name] = Process(True, secret, frozenset(others))
    return held


def _traits_by_connection() -> list[dict[int, list[str]]]:
    found: dict[int, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pid, classid::bigint, objid::bigint FROM pg_locks WHERE locktype = 'advisory' "
            "AND objsubid = 2 AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        )
        for pid, trait, number in cursor.fetchall():
            found[pid][trait].append(f"{number:0{keys.MARK_DIGITS}x}")
    return list(found.values())


def _marking(name: str, own: Process) -> type:
    import psycopg

    traits = [
        (_Trait.NAME, name),
        (_Trait.SECRET, own.secret),
        *((_Trait.OTHER_SECRET, other) for other in own.other_secrets),
        (_Trait.STORAGE, own.storage),
        (_Trait.LANGUAGES, own.languages),
    ]
    locks = ", ".join(f"pg_advisory_lock_shared({trait:d}, {int(mark, 16)})" for trait, mark in traits)

    class Marked(psycopg.Connection[Any]):
        @classmethod
        def connect(cls, *args: Any, **kwargs: Any) -> Self:
            opened = super().connect(*args, **kwargs)
            opened.execute(f"{ENDING_WITH_THE_MACHINE}; SELECT {locks}")
            return opened

    return Marked


def _connect_with(kind: type) -> None:
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]
    connection.settings_dict["OPTIONS"]["pool"]["connection_class"] = kind
