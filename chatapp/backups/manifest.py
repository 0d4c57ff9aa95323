"""What a backup holds, and under which names. `docs/backups.md` describes the format."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import PurePosixPath

from pydantic import BaseModel

from chatapp.core.text import counted

FORMAT = 1
SIGNATURE = "chatapp-backup"
"""The first member. It holds the format's number."""
MANIFEST = "manifest.json"
UPLOADS = "uploads/"
FOLDER = "folder/"
SECRET = "secret.key"
KEYS = "encryption.keys"
LOCALE = "locale"


class Table(BaseModel):
    name: str
    columns: list[str]
    rows: int
    last_id: int | None
    """The highest that was ever given out, if the table numbers its rows."""

    @property
    def member(self) -> str:
        return f"tables/{self.name}.jsonl"


class Manifest(BaseModel):
    program: str
    created_at: datetime
    database: str
    migrations: list[tuple[str, str]]
    secret_mark: str
    tables: list[Table]
    uploads: list[str]
    folder: list[str]
    """Files of the data folder."""

    def members(self) -> Iterator[str]:
        yield from (table.member for table in self.tables)
        yield from (UPLOADS + name for name in self.uploads)
        yield from (FOLDER + name for name in self.folder)

    def count(self, noun: str) -> int:
        return sum(table.rows for table in self.tables if table.name == f"chatapp_{noun}")

    def summary(self) -> str:
        counts = {noun: self.count(noun) for noun in ("user", "conversation", "message")}
        return ", ".join(
            counted(count, noun) for noun, count in (counts | {"upload": len(self.uploads)}).items()
        )


def stays_inside(name: str) -> bool:
    """On every system, whichever folder it is joined to."""
    parts = name.split("/")
    return name.isprintable() and not ({"", ".", ".."} & set(parts) or {"\\", ":"} & set(name))


def belongs_in_folder(name: str) -> bool:
    path = PurePosixPath(name)
    return name in (SECRET, KEYS) or (stays_inside(name) and path.parent.parts[:1] == (LOCALE,))
