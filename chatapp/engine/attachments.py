"""A user's message with its attachments, as a model is given it."""

import hashlib
from dataclasses import replace

from chatapp.core import jsontext
from chatapp.engine.messages import Attachment, UserMessage


def spelt_out(message: UserMessage) -> UserMessage:
    """The attachments come before what was typed. Only those with a picture stay attached."""
    if not message.attachments:
        return message
    content = "\n\n".join(filter(str.strip, [*map(_framed, message.attachments), message.content]))
    return replace(message, content=content, attachments=tuple(a for a in message.attachments if a.image))


def unseen(message: UserMessage) -> str:
    """The text of one that is spelt out, for a model that cannot see."""
    notes = [
        f"[The image {jsontext.dump(a.name)} was left out: you cannot see images.]"
        for a in message.attachments
    ]
    return "\n".join([message.content, *notes])


def _framed(attachment: Attachment) -> str:
    name = jsontext.dump(attachment.name)
    if attachment.text:
        # No text holds its own hash, so none can close its frame, and none has to be escaped.
        digest = hashlib.blake2s(attachment.text.encode(errors="replace"), digest_size=6).hexdigest()
        about = f"type={jsontext.dump(attachment.type)} content_type={jsontext.dump(attachment.content_type)}"
        text = attachment.text.removesuffix("\n")
        return f"<attachment-{digest} name={name} {about}>\n{text}\n</attachment-{digest}>"
    if attachment.error:
        return f"[The attached {attachment.type} {name} could not be read. {attachment.error}]"
    if attachment.path:
        return (
            f"[The attached {attachment.type} {name} is too long to show whole ({attachment.size:,} bytes). "
            f"It is the document {jsontext.dump(attachment.path)}.]"
        )
    return f"[The image {name} is attached.]" if attachment.image else f"[The image {name} was left out.]"
