"""Who opens a link, for how long, and how links are managed."""

import pytest
from django.test import Client

from chatapp.models import Conversation, Message, Share, Tenant, User
from chatapp.porting import shares, shares_reading
from chatapp.rendering import shared
from tests.admin.conftest import signed_in
from tests.admin.pages import act, listed, url
from tests.sidebar.test_tidying import tidy
from tests.support.api import Api
from tests.support.trees import plant


@pytest.fixture
def chat(owner):
    return plant(owner, "Q1 A-old", "Q1 A-new Q2 A2")[0]


def post(api, chat, **body):
    return api.call("POST", f"conversations/{chat}/shares", body)


def public(api, chat):
    Tenant.objects.update(public_links=True)
    return post(api, chat, audience="public").json()


def statuses(link, user=None):
    """Of the page and of REST."""
    page, route = f"/s/{link['key']}/", f"shared/{link['key']}"
    if user is None:
        return Client().get(page).status_code, Client().get(f"/api/v1/{route}").status_code
    return signed_in(user).get(page).status_code, Api(user).call("GET", route).status_code


def test_a_link_is_for_the_tenant_and_holds_the_current_branch(api, chat, teammate, outsider):
    link = post(api, chat).json()
    assert link["url"] == f"http://testserver/s/{link['key']}/"
    assert [statuses(link, user) for user in (teammate, outsider, None)] == [
        (200, 200),
        (404, 404),
        (302, 401),
    ]
    read = Api(teammate).call("GET", f"shared/{link['key']}").json()
    assert (read["owner"], [m["content"] for m in read["messages"]]) == ("owner", ["Q1", "A-new", "Q2", "A2"])
    assert Api(outsider).call("POST", f"shared/{link['key']}/copy").status_code == 404
    assert signed_in(outsider).post(f"/s/{link['key']}/copy/").status_code == 404
    assert Client().post(f"/s/{link['key']}/copy/").url == f"/accounts/login/?next=/s/{link['key']}/"


def test_a_public_link_is_not_indexed_or_cached_and_names_nobody(api, chat, outsider):
    link = public(api, chat)
    assert statuses(link) == statuses(link, outsider) == (200, 200)
    for key in link["key"], "0" * 40, "%00":
        headers = Client().get(f"/s/{key}/").headers
        assert ("noindex" in headers["X-Robots-Tag"], headers["Referrer-Policy"]) == (True, "no-referrer")
        assert "no-store" in headers["Cache-Control"]
    assert "owner" not in Client().get(link["url"]).text
    assert Api(outsider).call("GET", f"shared/{link['key']}").json()["owner"] is None
    assert Client().post(f"/api/v1/shared/{link['key']}/copy").status_code == 401


def test_text_stays_text(api, chat):
    Conversation.objects.update(title="<script>", instructions="<script>")
    Message.objects.update(content="<script>", thinking="<script>")
    link = post(api, chat, with_instructions=True, with_thinking=True).json()
    for page in link["url"], f"/c/{chat}/share/", "/account/links/":
        assert "<script>" not in signed_in(api.user).get(page).text


def test_staff_allow_public_links_and_turning_them_off_closes_them_for_good(api, chat, staff, outsider):
    assert post(api, chat, audience="public").status_code == 403
    switch = "/admin/chatapp/share/public/"
    signed_in(api.user).post(switch, {"allowed": "yes"})
    signed_in(outsider).post(switch, {"allowed": "yes"})
    assert (staff.get(switch).status_code, post(api, chat, audience="public").status_code) == (405, 403)

    assert "Public links are allowed" in staff.post(switch, {"allowed": "yes"}, follow=True).text
    link, inner = post(api, chat, audience="public").json(), post(api, chat).json()
    signed_in(outsider).post(switch, {"allowed": "no"})
    assert statuses(link) == (200, 200)
    assert "Revoked 1 shared link" in staff.post(switch, {"allowed": "no"}, follow=True).text
    staff.post(switch, {"allowed": "yes"})
    assert (statuses(link), statuses(inner, staff.user)) == ((404, 404), (200, 200))
    assert staff.get("/admin/").status_code == 200


def test_a_superuser_turns_them_off_on_the_tenants_page(api, chat, root):
    public(api, chat)
    root.post(url(api.user.tenant, "change"), {"name": ""})
    assert not Share.objects.exists()


@pytest.mark.parametrize(
    "end",
    [
        lambda api, link: api.call("DELETE", f"shares/{link['id']}"),
        lambda api, link: signed_in(api.user).post("/account/links/", {"revoke": link["id"]}),
        lambda api, link: api.call("DELETE", f"conversations/{link['conversation_id']}"),
        lambda api, link: tidy(api, "delete", link["conversation_id"]),
        lambda api, link: User.objects.filter(pk=api.user.pk).update(is_active=False),
        lambda api, link: api.user.delete(),
    ],
)
def test_a_link_ends(api, chat, teammate, end):
    end(api, link := public(api, chat))
    assert statuses(link) == statuses(link, teammate) == (404, 404)
    assert Api(teammate).call("POST", f"shared/{link['key']}/copy").status_code == 404


def test_undoing_a_delete_brings_its_links_back(api, chat, staff):
    link = public(api, chat)
    tidy(api, "delete", chat)
    assert api.call("GET", "shares").json()["items"] == listed(staff, Share) == []
    tidy(api, "restore", chat)
    assert statuses(link) == (200, 200)


def test_only_the_owner_makes_lists_and_revokes(api, chat, teammate, outsider):
    link = post(api, chat).json()
    for user in teammate, outsider:
        other, client = Api(user), signed_in(user)
        refused = [
            post(other, chat),
            other.call("GET", f"conversations/{chat}/shares"),
            other.call("DELETE", f"shares/{link['id']}"),
            client.get(f"/c/{chat}/share/"),
            client.post(f"/c/{chat}/share/"),
            client.post(f"/c/{chat}/share/", {"revoke": link["id"]}),
            client.post("/account/links/", {"revoke": link["id"]}),
        ]
        assert {response.status_code for response in refused} == {404}
        assert link["key"] not in other.call("GET", "shares").text + client.get("/account/links/").text
    assert api.call("GET", f"conversations/{chat}/shares").json()["items"] == [link]


def test_staff_find_a_link_by_its_address_and_revoke_it(api, chat, staff):
    link, other = post(api, chat).json(), post(api, chat).json()
    [row] = listed(staff, Share, q=link["url"])
    act(staff, "revoke", row)
    assert (statuses(link, staff.user), statuses(other, staff.user)) == ((404, 404), (200, 200))


def test_ones_links_come_in_pages(api, chat):
    made = [post(api, chat).json() for _ in range(3)]
    first = api.call("GET", "shares?limit=2").json()
    second = api.call("GET", f"shares?cursor={first['next']}").json()
    assert (first["items"] + second["items"], second["next"]) == (made[::-1], None)


def test_a_long_conversation_is_read_in_pages(api, chat, monkeypatch):
    monkeypatch.setattr(shared, "MESSAGES_AT_ONCE", 1)
    link = public(api, chat)
    pages = [Client().get(link["url"], {"page": number}) for number in (1, 2, 3, "x")]
    assert [("A-new" in page.text, ">Q2<" in page.text) for page in pages[:2]] == [
        (True, False),
        (False, True),
    ]
    assert [page.status_code for page in pages] == [200, 200, 404, 404]


@pytest.mark.parametrize(
    "limit", ["MESSAGES", "CHARS", "LINKS_PER_CONVERSATION", "LINKS_PER_USER", "CHARS_PER_USER"]
)
def test_past_a_limit_the_refusal_states_it(api, chat, monkeypatch, limit):
    post(api, chat)
    monkeypatch.setattr(shares, limit, 1)
    refusal = post(api, chat)
    assert (refusal.status_code, " 1 " in refusal.text, Share.objects.count()) == (413, True, 1)
    assert refusal.json()["error"]["message"] in signed_in(api.user).post(f"/c/{chat}/share/").text


def test_bad_input_names_its_cause(api, chat):
    assert "audience" in post(api, chat, audience="all").json()["error"]["message"]
    assert "nothing to share" in post(api, api.call("POST", "conversations").json()["id"]).text
    assert api.call("DELETE", "shares/x").status_code == 404


def test_a_link_that_is_read_too_much_is_refused_and_others_are_not(api, chat, monkeypatch):
    link, other = public(api, chat), public(api, chat)
    monkeypatch.setattr(shares_reading, "READ_CHARS_A_MINUTE", Share.objects.first().chars * 2)
    assert [statuses(link, api.user), statuses(link, api.user)] == [(200, 200), (429, 429)]
    assert statuses(other, api.user) == (200, 200)
