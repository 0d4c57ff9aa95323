"""Small exports in the shapes of the other products, and importing them in this process."""

import io
import json
import zipfile
from itertools import cycle

from chatapp.conversations import snapshots
from chatapp.core import jsontext
from chatapp.models import Conversation
from chatapp.porting import exports
from chatapp.porting.importing.importer import Importer
from chatapp.porting.importing.parcel import Parcel

BEGAN = 1_700_000_000


def said(role, *parts, **fields):
    """A message of ChatGPT's."""
    return {"author": {"role": role}, "content": {"content_type": "text", "parts": list(parts)}} | fields


def chatgpt(title, *messages, current=None):
    """Each message follows the one before it, or is (the position of its parent, the message)."""
    mapping = {}
    for position, message in enumerate(messages):
        parent, message = message if isinstance(message, tuple) else (position - 1, message)
        timed = message and {"create_time": BEGAN + position} | message
        mapping[f"n{position}"] = {"parent": f"n{parent}", "message": timed}
    return {
        "title": title,
        "conversation_id": title,
        "create_time": BEGAN,
        "update_time": BEGAN + len(messages),
        "mapping": dict(reversed(mapping.items())) | {"n-1": {"parent": None, "message": None}},
        "current_node": f"n{len(messages) - 1 if current is None else current}",
    }


def talk(title, *texts):
    return chatgpt(title, *map(said, cycle(["user", "assistant"]), texts or ["Hi.", "Hello."]))


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def imported(user, content):
    importer = Importer(user, Parcel(io.BytesIO(as_bytes(content))))
    importer.run()
    return importer.report


def exported(user, format="json"):
    return b"".join(exports.everything(user, format).blocks)


def snapshot(title):
    return json.loads(jsontext.dump(snapshots.take(Conversation.objects.get(title=title).pk)))
