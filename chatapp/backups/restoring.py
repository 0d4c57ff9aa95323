"""Restoring a backup. All is verified and built first; one commit and a few renames then put it in place."""

from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection

from chatapp.backups import archive, folder, interruptions, loading, replacing, safety, secrets, uploads
from chatapp.backups.manifest import FOLDER, SECRET, Manifest
from chatapp.core.errors import Unavailable
from chatapp.installation import locks, presence
from chatapp.models import keys


@dataclass
class Restored:
    manifest: Manifest
    replaced: Path | None
    same_secret: bool
    unreadable: int
    """Stored secrets that no key here opens."""
    missing: int
    """Uploads that rows name, and neither the backup nor the storage has."""


class Restore:
    """For whoever holds the lock under which processes start."""

    def __init__(self, path: Path, *, discard: bool) -> None:
        self._path, self._discard = path, discard
        self.has_changed_anything = False

    def run(self) -> Restored:
        _refuse_if_live()
        with archive.verified(self._path) as (packed, manifest):
            files = {name: packed.read(FOLDER + name) for name in manifest.folder}
            with (
                folder.stage() as staged,
                safety.keeping(files, discard=self._discard) as replaced,
                uploads.unpacked(packed, manifest.uploads) as added,
                replacing.building(staged) as commit,
            ):
                loading.load(packed, manifest)
                installed, unreadable = secrets.adopt(files)
                named = uploads.named()
                missing = sum(not default_storage.exists(name) for name in named - set(manifest.uploads))
                folder.write(staged, installed)
                # In an empty folder this very command has made the lock and the secret.
                for made in (staged, settings.MEDIA_ROOT, locks.path(), settings.DATA_DIR / SECRET):
                    folder.give_to_owner(made)
                _refuse_if_live()  # One that had lost its connections may be back.
                interruptions.ignore()
                # Before the commit, whose outcome is unknown if the connection breaks.
                replaced.is_gone = self.has_changed_anything = True
                added.clear()
                commit()
                folder.install(staged)
        connection.close()
        uploads.delete(replaced.uploads - named)
        if SECRET in installed:
            settings.SECRET_KEY = installed[SECRET].decode().strip()
        same = manifest.secret_mark == keys.mark_of_secret(settings.SECRET_KEY)
        return Restored(manifest, replaced.place, same, unreadable, missing)


def _refuse_if_live() -> None:
    if live := presence.live():
        where = "on this data folder" if all(process.here for process in live) else "on another data folder"
        raise Unavailable(f"A chatapp server or worker is running, {where}. Stop every one of them first.")
