import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatapp.agents import files

CLEAN = """\
name: helper
description: Café “Zoë”, 5 €
instructions: |
  Be brief.
  Be kind.
tools: [calculate]
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("agents") / "a.yaml"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return files.read([path])

    return read


def agent(reading):
    assert reading.problems == ()
    [definition] = reading.definitions
    return {"name": definition.name, "members": definition.members, **definition.models, **definition.fields}


def problems(reading):
    return [f"{problem.place.line}: {problem.cause}" for problem in reading.problems]


def test_only_the_name_is_required(read):
    assert agent(read("name: helper")) == {
        "redact": [],
        "redact_patterns": [],
        "topic": "",
        "topic_reply": "",
        "topic_model": None,
        "topic_fails_open": False,
        "user_collections": False,
        "documents_only": False,
        "selectable": True,
        "user_instructions": True,
        "name": "helper",
        "model": None,
        "fallback_model": None,
        "members": [],
        "needs_approval": [],
        "output_schema": None,
        "max_depth": 3,
        "max_children": 4,
        "member_time_limit": 300,
        "description": "",
        "kind": "single",
        "instructions": "",
        "temperature": None,
        "max_tokens": None,
        "params": {},
        "tools": [],
        "max_rounds": 8,
        "time_limit": 1800,
        "examples": [],
    }


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(name) for name in ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        f"---\n# Nothing here.\n---\n{CLEAN}---\n",
        f"---\n\ufeff{CLEAN}...\n",
        CLEAN + "members: []\nneeds_approval:\ncollections: ~\noutput_schema: {}\n",
    ],
    ids=lambda content: repr(content[:8]),
)
def test_the_way_a_file_was_saved_makes_no_difference(read, content):
    found = agent(read(content))
    assert found["description"] == "Café “Zoë”, 5 €"
    assert found["instructions"] == "Be brief.\nBe kind."
    assert found["tools"] == ["calculate"]


@pytest.mark.parametrize("name", ["2024", "no", "007", "2024-01-01", "1_000"])
def test_a_name_is_read_as_typed(read, name):
    assert agent(read(f"name: {name}"))["name"] == name


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("model: 4.10", "4.10"),
        ("temperature: 1e-1", 0.1),
        ('temperature: "0"', 0),
        ("max_tokens: 4_096", 4096),
        ("max_rounds: 010", 10),
        ("max_rounds: 0", 0),
        ("max_rounds:", 8),
        ("tools: calculate, current_time, calculate", ["calculate", "current_time"]),
        ("kind: Council", "council"),
        ("members: b, 2024, no", ["b", "2024", "no"]),
        ("needs_approval: calculate", ["calculate"]),
        ("examples: Hello, you", ["Hello, you"]),
        ('instructions: "a\\0b"', "a\ufffdb"),
        ("params: {since: 2024-01-01, at: 12:30, p: 1e-1}", {"since": "2024-01-01", "at": "12:30", "p": 0.1}),
        ("params: {50256: -100, a: 'no', b: !!str 1}", {"50256": -100, "a": "no", "b": "1"}),
        ("params: {a: &a {x: 1, y: 2}, b: {<<: *a, y: 3}}", {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}}),
    ],
)
def test_a_value_is_read_as_meant(read, line, expected):
    assert agent(read(f"name: a\n{line}"))[line.partition(":")[0]] == expected


_TEXT = st.text(st.characters(categories=["L", "N", "P", "S"], include_characters=" \n\t"), max_size=20)
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | _TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(_TEXT, inner),
    max_leaves=8,
)


@given(_JSON)
def test_json_in_params_arrives_unchanged(read, value):
    found = agent(read(json.dumps({"name": "a", "params": {"x": value}}, ensure_ascii=False)))
    assert json.dumps(found["params"]["x"]) == json.dumps(value)


def aliases(count, template):
    links = (f"a{n + 1}: &a{n + 1} {template.replace('@', f'*a{n}')}" for n in range(count))
    return f"params: {{a0: &a0 {{x: y}}, {', '.join(links)}}}"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("instuctions: x", 'Unknown key "instuctions". Did you mean "instructions"?'),
        ("zzz: x", "The keys are: name, description"),
        ("name: b", 'The key "name" is already on line 1'),
        ("params: {a: 1, a: 2}", 'The key "a" is already on line 2'),
        ("[a]: b", "A key must be text"),
        ("instructions: [a]", "instructions: Expected text, not a list"),
        ("examples: [Translate: hello]", "examples: Expected text"),
        ("tools: {calculate: true}", "Expected a list"),
        ("params: [a]", 'params: Expected "key: value" pairs'),
        ("temperature: 0,2", 'Expected a number such as 2 or 0.5, not "0,2"'),
        ("temperature: .nan", "Expected a number"),
        ("temperature: 2.5", "less than or equal to 2"),
        ("max_tokens: 0", "from 1 to 10,000,000"),
        ("max_tokens: 4.000", "whole number"),
        ("max_tokens: " + "9" * 5000, "too large"),
        ("max_rounds: true", "whole number"),
        ("max_rounds: -1", "greater than or equal to 0"),
        ("max_rounds: 101", "less than or equal to 100"),
        ("time_limit: 0", "greater than or equal to 1"),
        ("description: " + "x" * 501, "at most 500"),
        ("instructions: " + "x" * 100_001, "the limit is 100,000"),
        ("params: {a: .NaN}", "not a finite number"),
        ("params: {a: 1e999}", "too large"),
        ("params: {a: off}", 'Write false or "off"'),
        ("params: {a: 010}", "ambiguous"),
        ("max_depth: 11", "less than or equal to 10"),
        ("max_children: 0", "greater than or equal to 1"),
        ("member_time_limit: 5m", "whole number"),
        ("members: [{name: b}]", "members: Expected text"),
        ("member: [b]", 'Did you mean "members"?'),
        ("output_schema: object", 'output_schema: Expected "key: value" pairs'),
        ("kind: singel", 'Did you mean "single"?'),
        ("collections: [a/b]", "cannot name a collection"),
        ("documents_only: maybe", "It must be true or false"),
        ("\tkind: single", "indented with a tab"),
        ("instructions: Note: be brief", "in quotes"),
        ("instructions: a\0b", "NUL"),
        ("instructions: !!python/name:os.system x", "tag"),
        ("params: &a {a: *a}", "names no earlier value"),
        ("params: " + "[" * 65 + "]" * 65, "nested more than 64"),
        ("params: " + "[" * 100_000, "nest"),
        ("description:\xa0x\nkind: single", "no-break space"),
        (aliases(100, "[@]"), "nested more than 64"),
        (aliases(1000, "{<<: @}"), "nested more than 64"),
        (aliases(30, "[@, @, @, @]"), "with aliases expanded"),
        (f"params: {{a: &a {'x' * 100_000}, b: [{'*a,' * 300}]}}", "with aliases expanded"),
    ],
    ids=lambda text: repr(text[:30]),
)
def test_a_mistake_is_named_with_its_line(read, line, cause):
    [problem] = problems(read(f"name: a\n{line}"))
    assert problem.startswith("2: ")
    assert cause in problem


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "None: The file is empty"),
        ("# Soon.\n---\n", "None: The file is empty"),
        ("description: x", '1: This agent has no "name"'),
        ('name: ""', "1: name: It may not be empty"),
        ("name: help desk", "1: name: .*letters, numbers"),
        ("- name: a\n- name: b", '1: Expected one agent, not a list. Put a line "---"'),
        ("```yaml\nname: a\n```", "1: This line is a Markdown fence"),
        ("name:a", '1: Expected "key: value" pairs'),
        ("name: a\n---\nname: a", '3: The agent "a" is already defined at .*a.yaml:1'),
        ("name: a\ndescription: é".encode() + b"\xe9", "2: The encoding"),
        ("name: a\ndescription: помощник".encode("cp1251"), "2: The encoding"),
        ("name: a\n".encode("utf-16")[:-1], "1: The encoding"),
        pytest.param("#" * (files.FILE_BYTES + 1), "None: The file is larger than 5 MiB", id="huge"),
    ],
)
def test_a_file_that_holds_no_proper_agent_says_why(read, content, expected):
    [problem] = problems(read(content))
    assert re.match(expected, problem)


def test_a_missing_file_and_a_folder_are_both_reported(tmp_path):
    missing, folder = map(str, files.read([tmp_path / "absent.yaml", tmp_path]).problems)
    assert missing == f"{tmp_path / 'absent.yaml'}: No such file or directory."
    assert folder.startswith(f"{tmp_path}: This is a folder.")


def test_all_problems_are_found_at_once(read):
    reading = read("name: a\ntools:\n- [x]\n- [y]\ntemperature: hot\n---\nname: b\nkind: crowd\n---\n]")
    assert [problem.place.line for problem in reading.problems] == [3, 4, 5, 8, 10]


def test_reading_stops_after_many_problems(read):
    found = problems(read("".join(f"key{n}: x\n" for n in range(1000))))
    assert found[files.PROBLEMS_PER_FILE :] == ["None: Stopped reading after 100 problems."]


def test_a_message_spells_out_what_a_terminal_would_act_on(read):
    [problem] = problems(read('name: a\n"\\e[2J": x'))
    assert problem.isprintable()
