"""The stored secrets of a backup, and the keys that open them."""

from collections.abc import Iterator, Mapping

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

from chatapp.backups import tables
from chatapp.backups.manifest import KEYS, SECRET
from chatapp.core.errors import Invalid
from chatapp.models import keys


def count_unreadable() -> int:
    """With this process's keys."""
    cipher = MultiFernet(map(Fernet, keys.in_order()))
    return sum(not _opens(cipher, stored) for _, _, stored in _stored())


def adopt(files: Mapping[str, bytes]) -> tuple[dict[str, bytes], int]:
    """Make the restored secrets readable here, given the backup's files of the data folder.

    Returns the files to install, and how many secrets no key opens. If the backup brings a secret and the
    environment names none, the backup's keys become this installation's. Otherwise the secret here stays, and
    what it would not open is encrypted anew, so that no other machine needs a file.
    """
    try:
        brought = files.get(KEYS, b"").split()
        brought += [keys.derived(files[SECRET].decode().strip())] if SECRET in files else []
        others = [Fernet(key) for key in [*brought, *map(keys.derived, settings.SECRET_KEY_FALLBACKS)]]
    except ValueError:
        raise Invalid(f"The backup's {SECRET} or {KEYS} is damaged.") from None
    if SECRET in files and settings.SECRET_KEY_IS_GENERATED:
        return dict(files), sum(not _opens(MultiFernet(others), stored) for _, _, stored in _stored())
    own = MultiFernet([Fernet(keys.derived(settings.SECRET_KEY))])
    every = MultiFernet([Fernet(keys.derived(settings.SECRET_KEY)), *others])
    unreadable = 0
    for table, column, stored in _stored():
        if not _opens(every, stored):
            unreadable += 1
        elif not _opens(own, stored):
            statement = f"UPDATE {tables.quote(table)} SET {tables.quote(column)} = %s WHERE {column} = %s"
            tables.run(statement, [every.rotate(stored).decode(), stored])
    return {name: content for name, content in files.items() if name not in (SECRET, KEYS)}, unreadable


def _stored() -> Iterator[tuple[str, str, str]]:
    for table, column in tables.every_column():
        if column.startswith("encrypted_"):
            yield from ((table, column, stored) for stored in tables.values([(table, column)]))


def _opens(cipher: MultiFernet, stored: str) -> bool:
    try:
        cipher.decrypt(stored)
    except (InvalidToken, ValueError):
        return False
    return True
