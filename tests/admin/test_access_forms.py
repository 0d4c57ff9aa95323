import pytest

from chatapp.models import Agent, ChatModel, Collection, Conversation, Group, Provider, Run, User
from tests.admin.pages import act, ask, errors, url

MODEL = {"name": "large", "context_tokens": 8000}


@pytest.fixture
def sales(owner):
    return Group.objects.create(tenant=owner.tenant, name="sales")


def model_of(tenant, **fields):
    return Provider.objects.create(tenant=tenant, name="Vendor").chat_models.create(name="large", **fields)


def test_the_group_form_shows_and_edits_what_it_grants(staff, sales):
    grants = {
        "agents": Agent.objects.create(tenant=sales.tenant, name="closer", restricted=True),
        "chat_models": model_of(sales.tenant, restricted=True),
        "collections": Collection.objects.create(tenant=sales.tenant, name="prices", restricted=True),
    }
    staff.post(url(sales, "change"), {"name": "sales"} | {name: row.pk for name, row in grants.items()})
    form = staff.get(url(sales, "change")).context["adminform"].form
    assert all(form[name].value() == [row.pk] for name, row in grants.items())
    assert "closer, large, prices" in staff.get(url(Group)).text
    staff.post(url(sales, "change"), {"name": "sales"})
    assert not any(row.groups.exists() for row in grants.values())


def test_only_a_superuser_grants_or_withdraws_a_shared_model(staff, root, sales):
    shared = model_of(None, restricted=True)
    form = {"name": "sales", "chat_models": shared.pk}
    assert "chat_models" in errors(staff.post(url(sales, "change"), form))
    assert not errors(root.post(url(sales, "change"), form))
    assert "granted by a superuser" in staff.get(url(sales, "change")).text
    assert not errors(staff.post(url(sales, "change"), {"name": "sales"}))
    assert shared.groups.get() == sales


def test_not_even_a_superuser_grants_across_tenants(root, owner, sales, outsider):
    theirs = Agent.objects.create(tenant=outsider.tenant, name="theirs", restricted=True)
    assert "agents" in errors(root.post(url(sales, "change"), {"name": "sales", "agents": theirs.pk}))
    model, form = model_of(outsider.tenant), MODEL | {"restricted": "on", "groups": sales.pk}
    assert "groups" in errors(root.post(url(model, "change"), form))
    assert "groups" in errors(root.post(url(ChatModel, "add"), form | {"provider": model.provider_id}))
    assert "member_of" in errors(root.post(url(outsider, "change"), {"username": "x", "member_of": sales.pk}))
    assert not errors(root.post(url(model_of(None), "change"), form))


def test_the_user_form_sets_their_groups(staff, owner, sales):
    staff.post(url(owner, "change"), {"username": "owner", "is_active": "on", "member_of": sales.pk})
    assert User.objects.get(member_of=sales) == owner


def test_a_contradiction_is_a_form_error(staff, sales):
    assert "restricted" in errors(
        staff.post(url(model_of(sales.tenant), "change"), MODEL | {"groups": sales.pk})
    )
    form = {"name": "faq", "public": "on"}
    assert "public" in errors(staff.post(url(Collection, "add"), form | {"restricted": "on"}))
    faq = Collection.objects.create(tenant=sales.tenant, name="faq")
    staff.post(url(faq, "change"), form)
    assert Collection.objects.get().public


@pytest.mark.parametrize("kind", [Agent, ChatModel, Provider])
def test_deleting_what_a_conversation_uses_keeps_it_and_it_goes_on(staff, owner, kind, endpoint):
    model = model_of(owner.tenant)
    agent = Agent.objects.create(tenant=owner.tenant, name="helper", model=model, fallback_model=model)
    conversation = ask(owner, "Hello", agent="helper", model="large")
    conversation.sessions.create(seq=1, agent=agent)
    row = {Agent: agent, ChatModel: model, Provider: model.provider}[kind]
    act(staff, "delete_selected", row, post="yes")
    assert not kind.objects.filter(pk=row.pk).exists()
    ask(owner, "Again", conversation_id=conversation.pk)
    assert sorted(Conversation.objects.get().messages.values_list("content", flat=True)) == ["Again", "Hello"]
    assert (Run.objects.count(), conversation.sessions.count()) == (2, 1)
