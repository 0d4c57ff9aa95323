import subprocess
import sys

import pytest

from chatapp.core.errors import Invalid
from chatapp.engine import schemas

PERSON = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "pattern": r"^(?!x)\p{L}+$"},
        "friends": {"type": "array", "items": {"$ref": "#"}, "uniqueItems": True},
    },
    "patternProperties": {"^x-": {"type": "integer"}},
    "required": ["name"],
    "additionalProperties": False,
}
DRAFT_7 = "http://json-schema.org/draft-07/schema#"
SLOW = "^(a|aa)+$"
ALMOST = "a" * 80 + "!"


def doubling(levels, wrap=lambda ref: ref):
    defs = {f"d{n}": {"allOf": [wrap({"$ref": f"#/$defs/d{n + 1}"})] * 2} for n in range(levels)}
    return {"$ref": "#/$defs/d0", "$defs": {**defs, f"d{levels}": {}}}


def nested(levels, wrap, core):
    for _ in range(levels):
        core = wrap(core)
    return core


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (PERSON, {"name": "Zoë", "x-age": 3, "friends": [{"name": "Al"}, {"name": "Bo"}]}),
        ({}, None),
        ({"$schema": DRAFT_7, "items": True, "additionalItems": False}, [1]),
        ({"uniqueItems": True}, [1, True, "1", 0, False, None, [], {}, 1.5]),
        ({"uniqueItems": True}, [{"n": n} for n in range(20_000)]),
        ({"$schema": DRAFT_7, "items": [{"type": "string"}]}, ["a", 1]),
        ({"$id": "https://example.com/a", "$ref": "#n", "$defs": {"n": {"$anchor": "n"}}}, 1),
        ({"properties": {"$ref": {"const": {"$ref": "a.json"}}}}, {"$ref": {"$ref": "a.json"}}),
        ({"pattern": r"(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}[()]$"}, "0123ABCD-0000-1111-2222)"),
    ],
)
def test_a_value_that_fits_has_no_problem(schema, value):
    schemas.check(schema)
    assert schemas.problem(schema, value) is None


@pytest.mark.parametrize(
    ("schema", "value", "why"),
    [
        (PERSON, {}, "'name' is a required property."),
        (PERSON, [], "the array is not of type 'object'."),
        (PERSON, {"name": "A", "friends": [{"name": 1}]}, "At friends[0].name: 1 is not of type 'string'."),
        (PERSON, {"name": "A", "age": 1}, "The property 'age' is not allowed."),
        (PERSON, {"name": "A", "x-age": "1"}, "At x-age: '1' is not of type 'integer'."),
        (PERSON, {"name": "xa"}, r"At name: 'xa' does not match the pattern ^(?!x)\p{L}+$."),
        ({"uniqueItems": True}, [{"a": 1}, {"a": 1.0}], "The array has items that are equal."),
        ({"additionalProperties": {"type": "null"}}, {"a": 1}, "At a: 1 is not of type 'null'."),
        ({"$ref": "#/parts/n", "parts": {"n": {"type": "null"}}}, 1, "1 is not of type 'null'."),
        ({"items": {"$ref": "#"}}, nested(5_000, lambda x: [x], []), "It is nested too deeply to check."),
    ],
    ids=range(10),
)
def test_a_problem_says_where_and_why(schema, value, why):
    assert schemas.problem(schema, value) == why


def test_a_problem_is_brief_however_large_the_value():
    assert len(schemas.problem({"items": {"type": "null"}}, ["x" * 100_000] * 100)) < 300
    assert "up to 1,000 entries" in schemas.problem({"unevaluatedItems": False}, [0] * 1_001)


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ([], "must be an object"),
        (
            {"properties": {"a": {"type": "strng"}}},
            'At properties.a.type: Unknown type "strng". Did you mean',
        ),
        ({"type": ["string", None]}, 'Put "null" in quotes'),
        ({"required": True}, "At required: True is not of type 'array'"),
        ({"const": float("nan")}, "not JSON"),
        ({"$ref": "other.json"}, "is not local"),
        ({"$ref": "#/parts/a", "parts": {"a": {"$ref": "other.json"}}}, "is not local"),
        ({"$ref": "#/parts/a", "parts": {"a": {"type": 1}}}, "At parts.a.type"),
        ({"$ref": "#/$defs/adress", "$defs": {"address": {}}}, 'Did you mean "#/$defs/address"?'),
        ({"$ref": "#/required/x", "required": ["a"]}, "points to nothing"),
        ({"$ref": "#/title", "title": "a"}, "does not point to a schema"),
        ({"items": {"$id": "other.json", "$ref": "#"}}, "At items.$id"),
        ({"$schema": DRAFT_7, "$ref": "#/$defs/a", "$defs": {"a": {"type": "x"}}}, "At $defs.a.type"),
        ({"$dynamicRef": "#a"}, "not supported"),
        ({"anyOf": [{"$ref": "#"}]}, "leads back here"),
        (doubling(40), "More than 2,000 subschemas"),
        ({"description": "x" * 100_000}, "the limit is 100,000"),
        ({"enum": list(range(5_000))}, "more than 5,000 values"),
        (nested(2_000, lambda x: {"not": x}, {}), "more than 32 levels"),
        ({"pattern": "(a"}, "At pattern: Not a valid regular expression"),
        ({"pattern": "((a{999}){999}){999}"}, "repeats written out"),
        ({"pattern": nested(40, "({})+".format, "a")}, "repeats written out"),
        ({"pattern": nested(900, "({})".format, "a")}, "nested too deeply"),
        ({"pattern": "(?x)a{9 9 9}"}, "not supported"),
        ({"pattern": "[[:alpha:]]"}, "not supported"),
        ({"pattern": "a" * 2_001}, "the limit is 2,000"),
        ({"anyOf": [{"pattern": str(n)} for n in range(51)]}, "up to 50 different patterns"),
        ({"patternProperties": {"a": {}}, "unevaluatedProperties": False}, "not supported together"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_schema_is_refused_with_the_cause(schema, cause):
    with pytest.raises(Invalid) as refusal:
        schemas.check(schema)
    assert cause in refusal.value.message


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": SLOW}, ALMOST),
        ({"patternProperties": {SLOW: {}}}, {ALMOST: 1}),
        ({"additionalProperties": False, "patternProperties": {SLOW: {}}}, {ALMOST: 1}),
        ({"$schema": DRAFT_7, "pattern": SLOW, "items": {"$ref": "#"}}, [ALMOST]),
        (doubling(40, lambda ref: {"items": ref}), nested(40, lambda x: [x], 1)),
    ],
    ids=range(5),
)
def test_a_check_that_would_never_end_is_given_up(schema, value, monkeypatch):
    monkeypatch.setattr(schemas, "SECONDS", 0.05)
    assert schemas.problem(schema, value) == "Checking it against the schema took more than 0.05 seconds."


def test_jsonschema_is_imported_on_first_use():
    code = "import sys, chatapp.engine.schemas; print({'jsonschema', 'regex', 'django'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
