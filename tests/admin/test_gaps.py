import pytest

from chatapp.models import Gap
from tests.admin.pages import act, ask, listed, url

HOSTILE = "<img src=x onerror=alert(1)>"

pytestmark = pytest.mark.usefixtures("endpoint")


def gap(user, question="Which wine?", topics=()):
    conversation = ask(user, question)
    return Gap.objects.create(
        conversation=conversation, agent_name="strict", question=question, topics=topics
    )


def test_staff_see_and_delete_only_their_own_tenants_gaps(staff, stranger, root, owner, outsider):
    ours, theirs, chiefs = gap(owner), gap(outsider), gap(root.user)
    assert (listed(staff, Gap), listed(staff, Gap, q="wine")) == ([ours], [ours])
    assert listed(stranger, Gap) == [theirs]
    assert listed(root, Gap) == [chiefs, theirs, ours]
    for hidden in (theirs, chiefs):
        assert "Which wine?" not in staff.get(url(hidden, "change"), follow=True).text
        staff.post(url(hidden, "delete"), {"post": "yes"})
    act(staff, "delete_selected", ours, theirs, chiefs, post="yes")
    assert list(Gap.objects.all()) == [chiefs, theirs]


def test_whoever_is_not_staff_is_sent_to_sign_in(client, owner):
    gap(owner)
    assert client.get(url(Gap)).status_code == 302
    client.force_login(owner)
    assert "Which wine?" not in client.get(url(Gap), follow=True).text


def test_a_gap_leads_to_its_conversation_and_stays_text(staff, owner):
    asked = gap(owner, HOSTILE, [HOSTILE])
    html = staff.get(url(Gap)).text
    assert url(asked.conversation, "change") in html
    assert (html.count("&lt;img src=x") >= 2, HOSTILE in html) == (True, False)
