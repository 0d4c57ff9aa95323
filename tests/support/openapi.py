"""Holds every REST response of the tests to the OpenAPI document.

As middleware it sees all that Django answers in this process, whichever client asked.
"""

import json
import re
from functools import cache

from jsonschema import Draft202012Validator

_UNROUTED = {"/api/v1/docs", "/api/v1/docs/", "/api/v1/openapi.json", "/api/v1/frames.schema.json"}


@cache
def _document():
    """Stricter than the one that is published: a field that it does not name is a fault too."""
    from chatapp.api.openapi.document import document

    strict = json.loads(json.dumps(document()))
    for schema in strict["components"]["schemas"].values():
        if "properties" in schema:
            schema["additionalProperties"] = False
    return strict


@cache
def _validator(schema_json):
    schema = json.loads(schema_json) | {"components": _document()["components"]}
    return Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)


def validate(value, schema):
    _validator(json.dumps(schema)).validate(value)


def check(method, path, status, content_type, body):
    """`body` is None for a stream."""
    if path in _UNROUTED or not path.startswith("/api/v1/"):
        return None
    templates = sorted(_document()["paths"], key=lambda template: template.count("{"))
    template = next((each for each in templates if re.fullmatch(re.sub("{.*?}", "[^/]+", each), path)), None)
    if (operation := _document()["paths"].get(template, {}).get(method.lower())) is None:
        assert status in (404, 405), f"{method} {path} is not in the OpenAPI document"
        return validate(json.loads(body), {"$ref": "#/components/schemas/Failure"})
    assert str(status) in operation["responses"], f"{method} {template} does not declare {status}"
    response = operation["responses"][str(status)]
    if "$ref" in response:
        response = _document()["components"]["responses"][response["$ref"].rpartition("/")[2]]
    if "content" not in response:
        assert not body
        return None
    media_type = re.sub("^image/.*", "image/*", content_type.partition(";")[0])
    assert media_type in response["content"], f"{method} {template} does not declare {media_type}"
    if schema := response["content"][media_type].get("schema"):
        validate(json.loads(body), schema)
    return None


def checking(get_response):
    def middleware(request):
        response = get_response(request)
        body = None if response.streaming else response.content
        check(request.method, request.path, response.status_code, response.get("Content-Type", ""), body)
        return response

    return middleware
