"""Agents and test sets as files. A command names all that is wrong in them, so one run of it tries many."""

import json
import re
from functools import cache

import pytest

from chatapp import models
from chatapp.agents import defaults
from chatapp.evaluation import actions, background
from chatapp.evaluation.cases import Check, stored
from tests.limits import table
from tests.limits.server import until
from tests.limits.table import case, trial, trials
from tests.support.model_server import Gate


def agent(**keys):
    return json.dumps({"name": "a"} | keys)


def key(name, value=int):
    return lambda n: agent(**{name: value(n)})


def text(n):
    return "x" * n


def names(n):
    return [f"n{i}" for i in range(n)]


def deep(n):
    return {"items": deep(n - 1)} if n else {}


def cases(count=1, **keys):
    one = {"question": "Why?", "checks": [{"contains": "x"}]} | keys
    return json.dumps({"name": "set", "cases": [one | {"name": name} for name in names(count)]})


FILES = [
    case("an agent file", ["agents.files.FILE_BYTES"], lambda n: "#" * n),
    case(
        "values in a YAML file, with aliases expanded",
        ["agents.yamltext.VALUES"],
        lambda n: f"a: &a {[0] * 999}\nb: [{'*a,' * (n // 1000)}]",
    ),
    case(
        "its text, with aliases expanded",
        ["agents.yamltext.CHARS"],
        lambda n: f"a: &a {text(n // 100)}\nb: [{'*a,' * 99}]",
    ),
    case("a YAML file's nesting", ["core.limits.JSON_DEPTH"], lambda n: "a: " + "[" * n + "]" * n),
    case(
        "problems that are named in one file",
        ["agents.files.PROBLEMS_PER_FILE"],
        lambda n: agent(**dict.fromkeys(names(n), 1)),
    ),
]
AGENTS = [
    case("an agent's `name`", ["Agent.name"], key("name", text)),
    case("`description`", ["Agent.description"], key("description", text)),
    case("`instructions`", ["Agent.instructions"], key("instructions", text)),
    case(
        "`topic`; `topic_reply`",
        ["Agent.topic", "Agent.topic_reply"],
        lambda n: agent(topic=text(n), topic_reply=text(n)),
    ),
    case("`temperature`", ["Agent.temperature"], key("temperature")),
    case("`max_tokens`", ["core.limits.MAX_TOKENS"], key("max_tokens")),
    case("`max_rounds`", ["core.limits.ROUNDS"], key("max_rounds")),
    case(
        "`time_limit`, `member_time_limit`",
        ["core.limits.TIME_LIMIT_SECONDS"],
        lambda n: agent(time_limit=n, member_time_limit=n),
    ),
    case("`max_depth`", ["core.limits.DEPTH"], key("max_depth")),
    case("`max_children`", ["Agent.max_children"], key("max_children")),
    case("`members`", ["core.limits.MEMBERS"], lambda n: agent(kind="team", members=names(n))),
    case(
        "`tools`, `needs_approval`",
        ["agents.rules.TOOLS"],
        lambda n: agent(tools=names(n), needs_approval=names(n)),
    ),
    case("`collections`", ["agents.rules.COLLECTIONS"], key("collections", names)),
    case("`params`, as JSON", ["agents.rules.PARAMS_CHARS"], key("params", lambda n: {"a": text(n - 9)})),
    case("`examples`", ["agents.rules.EXAMPLES"], key("examples", names)),
    case("one example", ["agents.rules.EXAMPLE_CHARS"], key("examples", lambda n: [text(n)])),
    case("`redact_patterns`", ["agents.rules.PATTERNS"], key("redact_patterns", names)),
    case(
        "a regular expression, anywhere", ["core.patterns.CHARS"], key("redact_patterns", lambda n: [text(n)])
    ),
    case(
        "its parts, with repeats written out",
        ["core.patterns.UNROLLED"],
        key("redact_patterns", lambda n: [f"x{{{n}}}"]),
    ),
    case(
        "`output_schema`, as JSON",
        ["engine.schemas.CHARS"],
        key("output_schema", lambda n: {"title": text(n - 13)}),
    ),
    case(
        "a schema's values", ["engine.schemas.VALUES"], key("output_schema", lambda n: {"enum": names(n - 2)})
    ),
    case("a schema's nesting", ["engine.schemas.DEPTH"], key("output_schema", deep)),
    case(
        "a schema's patterns",
        ["engine.schemas.PATTERNS"],
        key("output_schema", lambda n: {"anyOf": [{"pattern": each} for each in names(n)]}),
    ),
    case(
        "subschemas that apply to one value",
        ["engine.schemas.BRANCHES"],
        key("output_schema", lambda n: {"allOf": [{}] * (n - 1)}),
    ),
]
SETS = [
    case("a set file", ["evaluation.files.FILE_BYTES"], lambda n: "#" * n),
    case("cases in a set", ["evaluation.cases.CASES"], cases),
    case(
        "a case's checks",
        ["evaluation.cases.CHECKS"],
        lambda n: cases(checks=[{"contains": each} for each in names(n)]),
    ),
    case("one check", ["evaluation.cases.CHECK_CHARS"], lambda n: cases(checks=[{"contains": text(n)}])),
    case("a case's question", ["evaluation.cases.QUESTION_CHARS"], lambda n: cases(question=text(n))),
    case("its earlier messages", ["evaluation.cases.TURNS"], lambda n: cases(history=[{"user": "x"}] * n)),
    case(
        "their text",
        ["evaluation.cases.HISTORY_CHARS"],
        lambda n: cases(history=[{"user": text(n - 1)}, {"assistant": "x"}]),
    ),
]


@pytest.fixture(scope="module")
def said(server, tmp_path_factory):
    """Runs a command once, on a file for each row that goes just past it. Gives its lines by row."""

    @cache
    def run(command, *listed):
        folder, paths = tmp_path_factory.mktemp(command), {}
        for number, each in enumerate(listed):
            name, content = each
            past = table.numbers_at(table.SOURCES[name][0])[0] + 1
            paths[name] = folder / f"{number}.yaml"
            paths[name].write_text(re.sub('"name": "(a|set)"', f'"name": "a{number}"', content(past)))
        tables = models.Agent, models.CaseSet, models.Case
        before = [each.objects.count() for each in tables]
        result = server.run(command, *paths.values(), check=False)
        assert (result.returncode, "Nothing was loaded." in result.stderr) == (1, True), result.stderr
        assert [each.objects.count() for each in tables] == before
        lines = result.stderr.splitlines()
        return {name: "\n".join(line for line in lines if str(path) in line) for name, path in paths.items()}

    return run


@trials("content", *FILES)
def test_a_file(door, row, said, content):
    row.hears(said("loadagents", *(each.values for each in FILES))[row.name])


@trials("content", *AGENTS)
def test_an_agent(door, row, said, content):
    row.hears(said("loadagents", *(each.values for each in AGENTS))[row.name])


@trials("content", *SETS)
def test_a_set(door, row, said, content):
    row.hears(said("loadcases", *(each.values for each in SETS))[row.name])


def a_set(tenant, check):
    case_set = models.CaseSet.objects.create(tenant=tenant, name="set")
    case_set.cases.create(tenant=tenant, name="a", question="Why?", checks=stored([check]))
    return case_set


@trial(
    "a tenant's evaluations at once; with those that wait",
    "evaluation.background.AT_ONCE_IN_A_TENANT",
    "evaluation.actions.UNFINISHED",
)
def test_evaluations(door, row):
    at_once, unfinished = row.values
    door.model.respond = lambda body: [Gate()]
    case_set = a_set(door.tenant, Check("contains", "x"))
    started = [actions.start(case_set, None, None) for _ in range(unfinished)]
    until(lambda: len(door.model.requests) >= at_once)
    result = door.server.run("evaluate", "set", "--tenant", door.tenant.slug, check=False)
    row.hears(result.stderr)
    assert (len(door.model.requests), case_set.evaluations.count()) == (at_once, unfinished)
    for each in reversed(started):
        actions.stop(each.pk, "Enough.")


def test_only_so_many_evaluations_are_due(db):
    tenants = [defaults.tenant(f"t{n}") for n in range(background.AT_ONCE + 1)]
    started = [actions.start(a_set(tenant, Check("contains", "x")), None, None).pk for tenant in tenants]
    assert background._due() == started[:-1]


@trial("a judge's reply", "evaluation.judging.SECONDS")
def test_a_judge(door, most):
    door.model.reply("Because.")
    door.model.reply("{", gate := Gate())
    evaluation = actions.start(a_set(door.tenant, Check("judge", "It is polite.")), None, None)
    until(gate.reached.is_set)
    door.server.skip(most + 1)
    until(models.CaseResult.objects.filter(evaluation=evaluation, status="error").exists)
