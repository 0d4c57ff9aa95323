"""Whether this process fits the database and the other processes, whose data folders may not be its own.

Each problem is told with its remedy.
"""

from contextlib import suppress
from uuid import uuid4

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from chatapp.core.errors import Unavailable
from chatapp.installation import presence
from chatapp.models import Attachment, Document, KeyMark, keys

_SAMPLED = 3
_SAME_SECRET = (
    "Give every process the same CHATAPP_SECRET_KEY: if the secret was generated, the content of secret.key "
    "in the first machine's data folder."
)


def join() -> None:
    """For a server or worker that starts. From now on, whoever lacks its keys is refused."""
    if problem := key_problem():
        raise Unavailable(problem)
    if connection.vendor == "postgresql":
        KeyMark.add(keys.marks_in_use())


def key_problem() -> str | None:
    if settings.SECRET_KEY_IS_GENERATED and _generated_secret() not in (None, settings.SECRET_KEY):
        return "secret.key was replaced while this process started, as by a restore. Start it again."
    if connection.vendor != "postgresql":  # The one server of a SQLite folder has nobody to differ from.
        return None
    if lacks_keys():
        return (
            "This process lacks a secret key that the database is used with, so it would sign people out "
            f"and could not read stored API keys. {_SAME_SECRET} If an encryption.keys lies beside it, copy "
            "that into this data folder. To change the key, put the old one in CHATAPP_OTHER_SECRET_KEYS and "
            "run `chatapp rotatekey`. If the old one is lost, run `chatapp rotatekey --lost`."
        )
    own = presence.this_process().secret
    if any(own not in {other.secret, *other.other_secrets} for other in presence.live()):
        return (
            f"A running server or worker does not know this process's secret key. {_SAME_SECRET} "
            "To change the key, first restart each of them with the new one in CHATAPP_OTHER_SECRET_KEYS."
        )
    return None


def lacks_keys() -> bool:
    return KeyMark.objects.exclude(mark__in=map(keys.mark, keys.in_order())).exists()


def file_problems() -> list[str]:
    """None of them loses anything, so a process starts in spite of them. S3 is not asked."""
    own = presence.this_process()
    others = [process for process in presence.live() if process.storage]
    problems = []
    if any(other.storage != own.storage for other in others):
        problems.append(
            "A running server or worker keeps uploads in another place, so neither finds the other's. "
            "Give every process the same CHATAPP_S3_URL."
        )
    elif _in_own_folder() and not all(other.here for other in others):
        problems.append(
            f"Uploads are kept in {settings.MEDIA_ROOT}, which a running server or worker does not share, so "
            "neither finds the other's. Set CHATAPP_S3_URL everywhere, or mount one folder there on all."
        )
    elif _on_disk() and (missing := _missing_uploads()):
        problems.append(missing)
    if any(other.languages != own.languages for other in others):
        problems.append(
            "A running server or worker offers other languages. "
            "Copy locale/ into each data folder, and restart."
        )
    return problems


def storage_problem() -> str | None:
    """Writes a small file to the storage of uploads, reads it and deletes it."""
    name = f"probe-{uuid4().hex}"
    try:
        default_storage.save(name, ContentFile(b"chatapp"))
        try:
            default_storage.open(name).close()
        finally:
            default_storage.delete(name)
        return None if _on_disk() else _missing_uploads()
    except OSError as error:
        remedy = (
            f"Check the permissions and the free space of {settings.MEDIA_ROOT}."
            if _on_disk()
            else "Check CHATAPP_S3_URL, that the bucket exists, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
        return f"Uploads cannot be stored: {error.strerror}. {remedy}"


def _missing_uploads() -> str | None:
    names = [
        name
        for model in (Document, Attachment)
        for name in model._base_manager.exclude(file="").order_by().values_list("file", flat=True)[:_SAMPLED]
    ]
    if not names or any(map(default_storage.exists, names)):
        return None
    return (
        f"The database names uploads that are not in {settings.MEDIA_ROOT if _on_disk() else 'S3'}. Use the "
        "folder or the CHATAPP_S3_URL that has them, or move them here with `chatapp backup` and `restore`."
    )


def _on_disk() -> bool:
    return "OPTIONS" not in settings.STORAGES["default"]


def _in_own_folder() -> bool:
    """A mount or a link is taken to lead to what all share."""
    uploads = settings.MEDIA_ROOT
    return _on_disk() and not (uploads.is_symlink() or uploads.is_mount())


def _generated_secret() -> str | None:
    with suppress(FileNotFoundError):
        return (settings.DATA_DIR / "secret.key").read_text().strip()
    return None
