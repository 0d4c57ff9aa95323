import pytest
from django.core.management import call_command

from chatapp.accounts import users
from chatapp.models import Agent, ApiToken, Attachment, Collection, Tenant, User
from chatapp.models.transactions import borrow
from tests.admin.conftest import signed_in
from tests.admin.pages import ask, errors, listed, url
from tests.support.api import Api
from tests.web.pages import page_socket

lesser = pytest.mark.parametrize("role", ["support", "analyst"])


def give(client, user, role, **more):
    form = {"username": user.username, "is_active": "on", "role": role}
    response = client.post(url(user, "change"), form | more)
    user.refresh_from_db()
    return response


def test_one_choice_gives_and_takes_a_role_and_an_open_session_follows(staff, owner):
    session = signed_in(owner)
    for role, status in [("administrator", 200), ("analyst", 403), ("", 302)]:
        assert not errors(give(staff, owner, role))
        assert session.get(url(Agent)).status_code == status
        assert owner in listed(staff, User, role=role or "user")
        assert staff.get(url(owner, "change")).context["adminform"].form["role"].value() == role


def test_an_administrator_neither_raises_nor_locks_out_themselves(staff):
    for role in ["superuser", ""]:
        give(staff, staff.user, role, is_active="", is_superuser="on")
        assert staff.user.has_role("administrator")
        assert not staff.user.is_superuser


@lesser
def test_other_staff_change_no_user_and_issue_no_token(staff, role):
    client = signed_in(users.add("helper", staff.user.tenant, role=role))
    assert give(client, client.user, "administrator").status_code == 403
    assert (
        give(client, staff.user, "", password1="a long phrase", password2="a long phrase").status_code == 403
    )
    assert client.post(url(ApiToken, "add"), {"user": staff.user.pk, "scopes": "read"}).status_code == 403
    assert (client.user.role, staff.user.is_staff, ApiToken.objects.count()) == (role, True, 0)


@lesser
def test_other_staff_do_not_allow_public_links(owner, role):
    client = signed_in(users.add("helper", owner.tenant, role=role))
    assert client.post("/admin/chatapp/share/public/", {"allowed": "yes"}).status_code == 403
    assert not Tenant.objects.get().public_links


@lesser
def test_outside_the_console_other_staff_are_ordinary_users(owner, role, endpoint):
    api = Api(users.add("helper", owner.tenant, role=role))
    shared = Collection.objects.create(tenant=owner.tenant, name="handbook")
    Collection.objects.create(tenant=owner.tenant, name="salaries", restricted=True)
    [seen] = api.call("GET", "collections").json()["items"]
    assert (seen["name"], seen["groups"], seen["may_manage"]) == ("handbook", None, False)
    assert api.call("DELETE", f"collections/{shared.pk}").status_code == 403
    assert api.call("POST", "collections", {"name": "new", "shared": True}).status_code == 403
    page = signed_in(api.user).get("/?agent=expert").text
    assert 'href="/admin/"' in page
    assert "/admin/chatapp/" not in page


@pytest.mark.parametrize(("role", "status"), [("support", 200), ("analyst", 404)])
def test_a_users_attachments_and_sources_open_for_support_but_no_analyst(owner, role, status, uploads):
    conversation = ask(owner, "Hello")
    source = conversation.sources.create(
        question=conversation.messages.get(), number=1, first_line=1, last_line=1
    )
    sent = Attachment.objects.create(user=owner, conversation=conversation, message=source.question, size=1)
    helper = users.add("helper", owner.tenant, role=role)
    assert signed_in(helper).get(f"/sources/{source.pk}/").status_code == status
    assert (sent in Attachment.objects.visible_in_console(helper)) == (status == 200)


async def test_a_demotion_reaches_open_sockets(served, owner):
    await User.objects.aupdate(is_staff=True)
    await Agent.objects.aupdate(restricted=True)
    api = await borrow(Api, owner)
    async with (await page_socket(owner))[1] as page, api.socket() as socket:
        for each in (page, socket):
            await each.send("Hello")
        await User.objects.aupdate(role="support")
        for each in (page, socket):
            assert (await each.request("send", content="Hello"))["code"] == "forbidden"


def test_adduser_takes_a_role(db):
    call_command("adduser", "sam", "--role", "support", "--password", "a long phrase")
    sam = User.objects.get()
    assert (sam.has_role("support"), sam.has_role("administrator")) == (True, False)


def test_administrators_set_their_tenants_rules_but_add_and_delete_none(staff, outsider):
    tenant = staff.user.tenant
    assert listed(staff, Tenant) == [tenant]
    rules = {"slug": "other", "open_signup": "on", "runs_at_once": 2, "retention_days": 30}
    assert not errors(staff.post(url(tenant, "change"), rules))
    tenant.refresh_from_db()
    assert (tenant.slug, tenant.open_signup, tenant.runs_at_once, tenant.retention_days) == (
        "default",
        True,
        2,
        30,
    )
    assert staff.post(url(Tenant, "add"), {"slug": "new"}).status_code == 403
    assert staff.post(url(tenant, "delete"), {"post": "yes"}).status_code == 403


@pytest.mark.parametrize("field", ["runs_at_once", "messages_per_minute", "retention_days"])
def test_a_bad_limit_is_named_and_the_rest_is_kept(staff, field):
    for value in ["0", "9" * 30]:
        response = staff.post(url(staff.user.tenant, "change"), {"name": "Typed", field: value})
        assert list(errors(response)) == [field]
        assert 'value="Typed"' in response.text


def test_an_administrator_places_a_hold_and_only_a_superuser_lifts_it(staff, root):
    page = url(staff.user.tenant, "change")
    lift = {"_erase": "yes"}
    for client, form, held in [(staff, {"legal_hold": "on"}, True), (staff, lift, True), (root, lift, False)]:
        assert not errors(client.post(page, form))
        assert Tenant.objects.get().legal_hold == held


def test_counts_of_users_leave_out_superusers(staff, root):
    group = staff.user.tenant.groups.create(name="all")
    group.members.set(User.objects.all())
    for client, count in [(staff, 2), (root, 3)]:
        assert listed(client, Tenant)[0].user_count == listed(client, type(group))[0].member_count == count


def test_whoever_makes_a_superuser_is_told_what_administrators_could_have_set(root, owner):
    for expected in True, False:  # The second changes nothing.
        assert ("Check the address" in root.get(give(root, owner, "superuser").url).text) == expected
