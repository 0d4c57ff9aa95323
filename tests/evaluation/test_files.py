import re
from pathlib import Path

import pytest

from chatapp.core.errors import Invalid
from chatapp.evaluation import cases, loading
from chatapp.models import Case, CaseSet

MANUAL = Path(__file__).parents[2] / "docs" / "evaluation.md"
ONE = "name: basics\ncases:\n  - question: Hello\n    checks: "


def load(text, tenant):
    return loading.load({Path("cases.yaml"): text.encode()}, tenant)


def test_the_manuals_example_loads_and_its_export_loads_alike(owner, outsider):
    (first,) = load(re.search(r"```yaml\n(.*?)```", MANUAL.read_text(), re.S)[1], owner.tenant)
    (second,) = load(exported := loading.export([first.case_set]), outsider.tenant)
    one, other = (
        [cases.digest(case) for case in each.case_set.cases.order_by("pk")] for each in (first, second)
    )
    assert one == other
    assert str(load(exported, owner.tenant)[0]) == "refunds: 0 created, 0 updated, 2 unchanged"


@pytest.mark.parametrize("text", ["no", "007", "null", "a: b # c", "one\n\n  two", "é\u2028\x1b[0m", "[1]"])
def test_any_text_survives_an_export(case_set, outsider, text):
    fields = {
        "question": text,
        "history": cases.stored([cases.Turn("user", text)]),
        "checks": cases.stored([cases.Check("contains", text)]),
    }
    case_set.cases.create(tenant=case_set.tenant, name="odd", **fields)
    load(loading.export([case_set]), outsider.tenant)
    assert Case.objects.values(*fields).get(tenant=outsider.tenant) == fields


def test_a_file_updates_by_name_and_keeps_other_cases_and_their_origin(case_set, owner):
    for name in ("Hello", "Other"):
        case_set.cases.create(tenant=owner.tenant, name=name, question="?", source_user=owner)
    (loaded,) = load(ONE + "{contains: [a, b], valid_json: true}", owner.tenant)
    case = Case.objects.get(pk__in=loaded.case_ids)
    assert list(map(str, cases.checks_in(case.checks))) == ["Contains “a”", "Contains “b”", "Is valid JSON"]
    assert (case.source_user, case_set.cases.count()) == (owner, 2)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "cases.yaml: The file is empty"),
        ("- question: Hello", "cases.yaml:1: Expected a set"),
        (ONE, 'cases.yaml:3: This has no "checks"'),
        (ONE + "[]", "cases.yaml:3: A case needs at least one check"),
        (ONE + "[contain: a]", 'cases.yaml:4: Unknown check "contain". Did you mean "contains"?'),
        (ONE + "[contains]", "cases.yaml:4: “Contains” needs a value"),
        (ONE + "[valid_json: false]", 'cases.yaml:4: Write "valid_json" alone'),
        (ONE + '[pattern: "("]', "cases.yaml:4: Not a valid regular expression"),
        (ONE + "\n      - pattern: [A-Z]", "cases.yaml:5: Expected text, not a list"),
        (ONE + "valid_json\n    history: [{user: a, assistant: b}]", "cases.yaml:5: Begin each message"),
        (ONE + "valid_json\nagent: nobody", 'cases.yaml:5: agent: Unknown agent "nobody"'),
        (ONE + "valid_json\n---\nname: basics", "cases.yaml:6: name: The set"),
    ],
)
def test_a_mistake_names_its_line_and_nothing_is_loaded(owner, text, problem):
    with pytest.raises(Invalid, match=re.escape(problem)):
        load(text, owner.tenant)
    assert not CaseSet.objects.exists()
