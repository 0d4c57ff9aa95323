from uuid import uuid4

import pytest
from django.db import connection
from django.db.models import CharField
from django.test.utils import CaptureQueriesContext

from chatapp.admin import console, paging
from chatapp.admin.conversations import ConversationAdmin
from chatapp.models import Agent, Conversation, User
from tests.admin.hidden import every_row
from tests.admin.pages import act, url
from tests.figures.facts import call

DASHBOARDS = [f"/admin/dashboard/?by={by}" for by in ("day", "agent", "model", "user")]


@pytest.fixture
def many(owner, monkeypatch):
    """Eleven conversations, where a page has two and four are counted."""
    monkeypatch.setattr(paging, "MOST_COUNTED", 4)
    monkeypatch.setattr(ConversationAdmin, "list_per_page", 2)
    return Conversation.objects.bulk_create(Conversation(tenant=owner.tenant, user=owner) for _ in range(11))


def queries(client, path):
    with CaptureQueriesContext(connection) as made:
        assert client.get(path).status_code == 200
    return len(made)


def test_no_page_makes_more_queries_for_more_rows(root):
    def grow():
        call(every_row()[User], first_token_ms=5)
        for model in console._registry:  # Their names must be free for the next.
            names = [each.name for each in model._meta.fields if each.unique and isinstance(each, CharField)]
            for key in model.objects.values_list("pk", flat=True) if names else ():
                model.objects.filter(pk=key).update(**dict.fromkeys(names, uuid4().hex[:16]))
        root.get(DASHBOARDS[0])

    paths = ["/admin/", *DASHBOARDS, *(url(model) for model in console._registry if model is not Agent)]
    grow()
    few = {path: queries(root, path) for path in paths}
    grow()
    assert {path: queries(root, path) for path in paths} == few


def test_nor_do_more_agents(staff):
    """Their list looks up the default model and the tools of each tenant that it shows."""
    tenant = staff.user.tenant
    queries(staff, url(Agent))
    few = queries(staff, url(Agent))
    for number in range(3):
        team = tenant.agents.create(name=f"team{number}", kind="team", tools=["web_search"])
        team.memberships.create(member=tenant.agents.create(name=f"member{number}"))
        team.collections.add(tenant.collections.create(name=f"papers{number}"))
    assert queries(staff, url(Agent)) == few


def test_a_long_list_stops_counting_but_each_page_is_reached(staff, many):
    assert "More than 4" in staff.get(url(Conversation)).text
    pages = [staff.get(url(Conversation), {"p": number}) for number in range(1, 7)]
    assert {row for page in pages for row in page.context["cl"].result_list} == set(many)
    assert "More than" not in pages[-1].text
    assert pages[-1].context["cl"].result_count == 11
    for beyond in 7, -1, 10**30:
        assert staff.get(url(Conversation), {"p": beyond}).status_code == 302


def test_the_true_number_is_told_before_all_are_selected_or_deleted(staff, stranger, many):
    assert "Select all 5" not in staff.get(url(Conversation)).text
    counts = [each.get(url(Conversation), headers={"X-Count": "all"}).text for each in (staff, stranger)]
    assert counts == ["11", "0"]
    assert "Conversations: 11" in act(staff, "delete_selected", many[0], select_across="1").text


def test_the_overview_stops_counting_too(staff, many, monkeypatch):
    monkeypatch.setattr("chatapp.admin.site.MOST_COUNTED", 4)
    assert "<strong>4+</strong>Conversations" in staff.get("/admin/").text
