"""Files to attach, and uploading them through the API."""

import io

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from PIL import Image

from chatapp.models.transactions import borrow
from tests.support import sockets


def png(size=(8, 8), colour="teal"):
    Image.new("RGB", size, colour).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def file(name, content, content_type="text/plain"):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content, content_type)


def upload(api, *about, **fields):
    client = Client(enforce_csrf_checks=True, headers=sockets.bearer(api.token))
    return client.post("/api/v1/attachments", {"file": file(*about), **fields})


async def uploaded(api, *about, **fields):
    """Returns its id."""
    response = await borrow(upload, api, *about, **fields)
    assert response.status_code == 201, response.content
    return response.json()["id"]
