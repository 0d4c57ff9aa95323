import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from chatapp.conversations import actions as conversations
from chatapp.evaluation import actions, capture, cases
from chatapp.models import Agent, AuditEntry, Case, CaseSet, Evaluation, Tenant
from chatapp.runs.supplied.history import Asked, Call, Replied, Returned
from tests.admin.pages import act, errors, url
from tests.evaluation.making import add_case, talk

FORM = {"new_set": "mine", "question": "Why?", "checks_kind": ["contains"], "checks_text": ["because"]}


def as_shown(response):
    """What a browser would post of the case's form."""
    data = {}
    for field in response.context["adminform"].form:
        if field.name in ("checks", "history"):
            data[f"{field.name}_kind"] = [kind for kind, _ in field.value()]
            data[f"{field.name}_text"] = [text for _, text in field.value()]
        else:
            data[field.name] = field.value() or ""
    return data


def finished(case_set, *statuses):
    evaluation = actions.start(case_set, None, None)
    for result, status in zip(evaluation.results.order_by("pk"), statuses, strict=True):
        outcome = [{"kind": "judge", "value": "It is kind.", "outcome": status}]
        evaluation.results.filter(pk=result.pk).update(status=status, checks=outcome)
    Evaluation.objects.update(status="finished")
    return evaluation


def test_support_makes_a_case_of_a_bad_rating_with_the_turns_before_it(support, owner):
    call = Call("a", "calculate", {"expression": "6*7"})
    first_turn = Asked("6*7?"), Replied("", (call,)), Returned("a", "42"), Replied("42.")
    conversation, rows = talk(owner, *first_turn, "Plus one?", "44.", "Sure?", "Yes.")
    rating = conversation.feedback.create(message=rows[4], rating="down", comment="Off by one")
    address = act(support, "make_case", rating).url
    page = support.get(address)
    assert "44." in page.text
    assert errors(support.post(address, as_shown(page))) == {}

    case = Case.objects.get()
    assert (case.name, case.case_set.name, case.source_user) == ("Plus one?", "Regressions", owner)
    assert [(turn.role, turn.text, turn.arguments) for turn in cases.turns_in(case.history)] == [
        ("user", "6*7?", ""),
        ("tool", "42", '{"expression":"6*7"}'),
        ("assistant", "42.", ""),
    ]
    (check,) = cases.checks_in(case.checks)
    assert (check.kind, check.value.endswith("Off by one")) == ("judge", True)
    before = cases.digest(case)
    assert errors(support.post(url(case, "change"), as_shown(support.get(url(case, "change"))))) == {}
    assert cases.digest(Case.objects.get()) == before
    assert "Plus one" not in str(list(AuditEntry.objects.values()))


def test_a_conversations_page_and_a_ratings_offer_it(support, owner):
    conversation, rows = talk(owner, "Hello", "Go away.")
    rating = conversation.feedback.create(message=rows[1], rating="down")
    for row in (conversation, rating):
        assert f"{url(Case, 'add')}?conversation={conversation.pk}" in support.get(url(row, "change")).text


def test_several_conversations_become_cases_at_once(staff, owner):
    chosen = [talk(owner, "Hello", "Hi")[0], talk(owner, "Hello", "Hey")[0], talk(owner)[0]]
    assert "has no question" in act(staff, "make_case", *chosen).text
    assert "at least one check" in act(staff, "make_case", *chosen, post="yes", new_set="mine").text
    act(staff, "make_case", *chosen, post="yes", **FORM)
    assert {case.name for case in CaseSet.objects.get(name="mine").cases.all()} == {"Hello", "Hello (2)"}


def test_a_case_has_only_what_the_model_remembered_and_what_fits(owner, monkeypatch):
    conversation, rows = talk(owner, "one", "1", "two", "2", "three", "3", "four", "4")
    monkeypatch.setattr(cases, "HISTORY_CHARS", 11)
    draft = capture.draft(conversation)
    assert [turn["text"] for turn in draft.case.history] == ["two", "2", "three", "3"]
    assert "oldest turns" in draft.omissions[0]
    conversation.sessions.create(seq=rows[3].seq, starts_after=rows[3])
    conversations.update(conversation.id, conversations.Changes(instructions="In digits."))
    conversation.refresh_from_db()
    draft = capture.draft(conversation)
    assert [turn["text"] for turn in draft.case.history] == ["three", "3"]
    assert (draft.omissions, draft.case.instructions) == ([], "In digits.")


@pytest.mark.parametrize(
    ("typed", "field", "cause"),
    [
        ({"checks_text": [""]}, "checks", "at least one check"),
        ({"checks_kind": ["pattern"], "checks_text": ["(typed"]}, "checks", "Check 1: Not a valid regular"),
        ({"checks_kind": ["tool_not_called"], "checks_text": ["calculator"]}, "checks", '"calculate"?'),
        ({"checks_kind": ["judge"] * 21, "checks_text": ["x"] * 21}, "checks", "up to 20"),
        ({"history_kind": ["user"], "history_text": [" "]}, "history", "Message 1 is empty"),
        ({"new_set": ""}, "new_set", "Name the new set"),
        ({"new_set": "basics", "name": "taken"}, "name", "already has a case"),
    ],
)
def test_a_forms_error_names_the_field_and_keeps_what_was_typed(staff, case_set, typed, field, cause):
    add_case(case_set, "taken")
    response = staff.post(url(Case, "add"), FORM | typed)
    assert cause in errors(response)[field]
    assert f"\n{(FORM | typed)['checks_text'][0]}</textarea>" in response.text
    assert (Case.objects.count(), CaseSet.objects.count()) == (1, 1)


def test_no_case_is_made_of_a_conversation_that_the_viewer_may_not_read(
    staff, stranger, analyst, root, owner
):
    own, theirs = talk(owner, "Secret", "Yes")[0], talk(root.user, "Secret", "Yes")
    for client, conversation, status in ((stranger, own, 404), (analyst, own, 403), (staff, theirs[0], 404)):
        assert client.post(f"{url(Case, 'add')}?conversation={conversation.pk}", FORM).status_code == status
    assert (
        staff.get(url(Case, "add"), {"conversation": own.pk, "message": theirs[1][0].pk}).status_code == 302
    )
    assert staff.get(url(Case, "add"), {"conversation": own.pk, "message": "x"}).status_code == 404
    assert not Case.objects.exists()


def test_a_superusers_case_belongs_to_the_conversations_tenant(root, outsider, case_set):
    address = f"{url(Case, 'add')}?conversation={talk(outsider, 'Hello', 'Hi')[0].pk}"
    assert "case_set" in errors(root.post(address, FORM | {"case_set": case_set.pk}))
    assert errors(root.post(address, FORM)) == {}
    assert Case.objects.get().tenant == Case.objects.get().case_set.tenant == outsider.tenant


def test_administrators_run_and_stop_and_support_only_looks(staff, support, stranger, root, case_set):
    start = {"case_set": case_set.pk}
    assert "has no cases yet" in staff.post(url(Evaluation, "add"), start).text
    add_case(case_set, "Hello")
    assert support.post(url(Evaluation, "add"), start).status_code == 403
    assert "valid choice" in stranger.post(url(Evaluation, "add"), start).text
    foreign = Agent.objects.get(tenant=stranger.user.tenant, name="assistant")
    assert "different tenants" in root.post(url(Evaluation, "add"), start | {"agent": foreign.pk}).text
    assert "0 of 1 done" in staff.post(url(Evaluation, "add"), start, follow=True).text
    evaluation = Evaluation.objects.get()
    assert "0 of 1 done" in support.get(url(evaluation, "change")).text
    act(support, "stop", evaluation)
    assert Evaluation.objects.get().status == "running"
    act(staff, "stop", evaluation)
    assert Evaluation.objects.get().status == "stopped"


def test_support_cannot_choose_a_sets_agent(support, case_set):
    agent = Agent.objects.create(tenant=case_set.tenant, name="payroll", restricted=True)
    assert "payroll" not in support.get(url(case_set, "change")).text
    assert errors(support.post(url(case_set, "change"), {"name": "renamed", "agent": agent.pk})) == {}
    assert CaseSet.objects.get(name="renamed").agent is None


def test_two_versions_results_stand_side_by_side_with_regressions_first(staff, support, stranger, case_set):
    for name in ("steady", "mended", "broken"):
        add_case(case_set, name)
    before = finished(case_set, "passed", "failed", "passed")
    Agent.objects.filter(name="assistant").update(instructions="Be rude.")
    add_case(case_set, "new")
    after = finished(case_set, "passed", "passed", "failed", "passed")
    address = act(staff, "compare", after, before).url
    page = staff.get(address)
    assert [(pair.case.name, pair.change) for pair, _ in page.context["rows"]] == [
        ("broken", "regressed"),
        ("mended", "improved"),
        ("new", "unmatched"),
        ("steady", "same"),
    ]
    for text in ("Model-labelled", "<ins>Be rude.</ins>", "Roll back to version 1"):
        assert text in page.text
    assert "Side by side" in staff.get(url(after.agent.versions.get(number=2), "change")).text
    assert "Be rude." not in support.get(address).text
    assert stranger.get(address).status_code == 404


def test_a_set_goes_by_file_into_another_tenant(staff, stranger, support, case_set):
    add_case(case_set, "Hello")
    exported = act(staff, "export", case_set).content

    def upload(client, data):
        return client.post(url(CaseSet, "load"), {"file": SimpleUploadedFile("cases.yaml", data)})

    assert upload(support, exported).status_code == 403
    assert "cases.yaml:1: Unknown key" in upload(stranger, b"title: x\n" + exported).text
    assert upload(stranger, exported).status_code == 302
    assert Case.objects.get(tenant=stranger.user.tenant).question == "Hello"
    assert AuditEntry.objects.filter(action="test_set.exported").count() == 1


def test_a_legal_hold_keeps_what_has_conversations(staff, case_set):
    rows = [add_case(case_set, "Hello"), finished(case_set, "passed"), case_set]
    Tenant.objects.update(legal_hold=True)
    for row in rows:
        assert "legal hold" in staff.post(url(row, "delete"), {"post": "yes"}).text
    Tenant.objects.update(legal_hold=False)
    assert "Results: 1" in staff.get(url(case_set, "delete")).text
    staff.post(url(case_set, "delete"), {"post": "yes"})
    assert (Case.objects.count(), Evaluation.objects.count()) == (0, 0)
