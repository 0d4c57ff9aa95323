"""An imported attachment's files: from the ZIP if it has them, and else from the text in the JSON."""

import base64
import io

from chatapp import models
from chatapp.core.errors import Invalid, TooLarge
from chatapp.extraction import reader
from chatapp.knowledge import files, paths
from chatapp.knowledge.attachments import uploads
from chatapp.porting.importing.parcel import Parcel
from chatapp.porting.record import Attachment, Record


def supply(parcel: Parcel, record: Record, attachment: Attachment, row: models.Attachment) -> bool:
    """A `writer.Supply`. A file passes the rules of an upload."""
    try:
        stored = _store(parcel, attachment, record.attached_texts.get(attachment.id, ""), row)
    except (Invalid, TooLarge):
        for name in row.stored_names:
            files.delete(name)
        return False
    if stored:  # This fails the conversation, so that it can come whole once there is room.
        uploads.check_room(row.user, row.size)
    return stored


def _store(parcel: Parcel, attachment: Attachment, text: str, row: models.Attachment) -> bool:
    row.name = uploads.checked_name(attachment.name)
    row.type = attachment.type if attachment.type in uploads.TYPES else "file"
    row.content_type = (
        attachment.content_type if uploads.is_media_type(attachment.content_type) else "text/plain"
    )
    with parcel.attached(attachment.id) as file:
        if not (file or text):
            return False
        row.inline = file is None
        uploads.store(row, file or io.BytesIO(text.encode()))
    if attachment.delivery == "image":
        with files.local_path(row.file) as path:
            if (image := reader.picture(path)) is None:
                raise Invalid
        row.picture = files.store(io.BytesIO(base64.b64decode(image.base64))).name
        row.picture_type = image.media_type
    elif 0 < len(text) <= uploads.WHOLE_CHARS:
        row.text = text
    else:
        stated = (attachment.path or "").removeprefix(f"{models.Collection.ATTACHMENTS}/")
        row.path = paths.normalise(stated or (f"{row.name}.txt" if row.inline else row.name))
    return True
