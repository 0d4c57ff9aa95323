"""No field of the API is without a limit, also one that is added later."""

import re

import pytest

from chatapp import models
from chatapp.api.openapi.document import document
from chatapp.core import jsontext, limits
from tests.limits.door import Door
from tests.support.trees import plant

LONG = "x" * (limits.MESSAGE_CHARS + 1)
MANY = [f"n{n}" for n in range(jsontext.MOST_VALUES - 100)]
TOO_MUCH = {"string": LONG, "array": MANY, "integer": 10**30, "number": 1e300}
USUAL = {"content": "Go.", "name": "name", "rating": "down", "action": "pin", "ids": ["x"], "approved": False}


def too_much(schema):
    return [
        TOO_MUCH[kind] for each in schema.get("anyOf", [schema]) if (kind := each.get("type")) in TOO_MUCH
    ]


def requests(whole):
    """A method, a path, a field and a body with too much in that field."""
    for path, methods in whole["paths"].items():
        for method, operation in methods.items():
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            if name := re.search(r"schemas/(\w+)", str(body)):
                schema = whole["components"]["schemas"][name[1]]
                usual = {field: USUAL.get(field, "x") for field in schema.get("required", ())}
                usual |= {"content": "Go."} if "content" in schema["properties"] else {}
                for field, its in schema["properties"].items():
                    yield from ((method, path, field, usual | {field: each}) for each in too_much(its))


@pytest.mark.slow
def test_too_much_in_any_field_is_refused_briefly(server, django_db_blocker):
    server.model.reset()
    with django_db_blocker.unblock(), server.database():
        door = Door(server, None)
        conversation, messages = plant(door.user, "Q A")
        collection = models.Collection.objects.create(tenant=door.tenant, name="notes")
        folder = models.Folder.objects.create(user=door.user, name="Work")
        ids = {"conversation_id": conversation, "collection_id": collection.pk, "folder_id": folder.pk}
        faults, tried = [], list(requests(document()))
        for method, path, field, body in tried:
            ids["message_id"] = messages["Q" if path.endswith("edit") else "A"]
            address = re.sub(r"\{(\w+)}", lambda name: str(ids.get(name[1], conversation)), path)
            response = door.api(method, address.removeprefix("/api/v1").removeprefix("/"), body)
            if not 400 <= response.status_code < 500 or len(response.text) > 1000:
                faults.append((method, path, field, response.status_code, len(response.text)))
    assert len(tried) > 50
    assert faults == []
