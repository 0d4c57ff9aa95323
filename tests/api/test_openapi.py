"""The OpenAPI document and its page. `support/openapi.py` holds every response of every test to it."""

import json
import re

import pytest
from bs4 import BeautifulSoup
from jsonschema import Draft202012Validator, ValidationError

from chatapp.api import frames
from chatapp.api.openapi.document import document
from tests.support import openapi
from tests.support.server import ROOT


def operations():
    return [(path, each) for path, methods in document()["paths"].items() for each in methods.values()]


def test_the_descriptions_need_no_token_and_are_only_read(client):
    assert client.get("/api/v1/openapi.json").json() == document()
    assert client.get("/api/v1/frames.schema.json").json() == frames.schema()
    assert client.post("/api/v1/openapi.json").json()["error"]["code"] == "invalid"


def test_every_operation_is_described():
    ids = [operation["operationId"] for _, operation in operations()]
    assert len(ids) == len(set(ids))
    for path, operation in operations():
        assert 0 < len(operation["summary"]) < 60, path
        assert operation["security"][0]["token"], path
        in_path = [each["name"] for each in operation["parameters"] if each.get("in") == "path"]
        assert in_path == re.findall("{(.*?)}", path)


def test_every_schema_is_valid_plainly_named_and_found():
    components = document()["components"]
    for name, schema in components["schemas"].items():
        Draft202012Validator.check_schema(schema)
        assert re.fullmatch("[A-Z][A-Za-z]+", name), "Two classes share a name: give one another in `_NAMES`."
    for kind, name in re.findall(r'"#/components/(.*?)/(.*?)"', json.dumps(document())):
        assert name in components[kind]


def test_a_request_body_is_described_as_it_is_read():
    def schema(path, media_type="application/json"):
        return document()["paths"][f"/api/v1/{path}"]["post"]["requestBody"]["content"][media_type]["schema"]

    message = {
        "content": "Hi",
        "wait": True,
        "attachments": ["id", {"content": "x"}],
        "tools": [{"name": "a"}],
    }
    openapi.validate(message, schema("messages"))
    for wrong in ({"contents": "Hi"}, {"wait_seconds": 601}, {"attachments": [1]}):
        with pytest.raises(ValidationError):
            openapi.validate(wrong, schema("messages"))
    openapi.validate({"file": "bytes", "type": "log"}, schema("attachments", "multipart/form-data"))


@pytest.mark.parametrize(
    ("path", "status", "body"),
    [
        ("folders", 201, {"items": [], "next": None}),
        ("folders", 200, {"items": []}),
        ("folders", 200, {"items": [], "next": None, "more": 1}),
        ("folders", 404, {"error": {"code": "lost", "message": ""}}),
        ("undeclared", 200, {}),
    ],
)
def test_a_response_that_strays_from_the_document_would_be_noticed(path, status, body):
    with pytest.raises((AssertionError, ValidationError)):
        openapi.check("GET", f"/api/v1/{path}", status, "application/json", json.dumps(body))


def test_the_page_shows_every_operation_and_each_of_its_links_leads_somewhere(client):
    page = BeautifulSoup(client.get("/api/v1/docs").text, "html.parser")
    ids = [element["id"] for element in page.select("[id]")]
    assert len(ids) == len(set(ids))
    assert {operation["operationId"] for _, operation in operations()} < set(ids)
    assert {link["href"][1:] for link in page.select('[href^="#"]')} <= set(ids)
    assert page.select('script, [style], [src*="//"], [href*="//"]') == []


def test_the_manual_names_only_routes_that_exist():
    known = {
        (method.upper(), re.sub("{.*?}", "ID", path.removeprefix("/api/v1/")))
        for path, methods in document()["paths"].items()
        for method in methods
    }
    manual = (ROOT / "docs" / "rest-api.md").read_text()
    named = set(re.findall(r"`(GET|POST|PUT|PATCH|DELETE) ([a-z][^`?]*)", manual))
    assert len(named) > 10
    assert {(method, re.sub("[A-Z]+", "ID", path)) for method, path in named} <= known
