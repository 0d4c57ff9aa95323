import pytest

from chatapp.admin import console
from chatapp.models import Agent, ApiToken, ChatModel, Conversation, Provider, Tenant, User
from tests.admin.pages import AGENT, PROVIDER, ask, errors, url

HUGE = "9" * 30
LONG = "x " * 60_000
every_model = pytest.mark.parametrize("registered", list(console._registry), ids=lambda m: m.__name__)


@pytest.mark.parametrize("registered", [Agent, ApiToken, ChatModel, Provider, Tenant, User])
def test_every_field_refuses_nul_and_excess(root, registered):
    provider = Provider.objects.create(name="Vendor")
    password = "a rather long phrase"
    good = AGENT | PROVIDER | {"name": "fine", "slug": "fine", "username": "fine", "provider": provider.pk}
    good |= {
        "tenant": root.user.tenant_id,
        "user": root.user.pk,
        "scopes": "read",
        "password1": password,
        "password2": password,
    }
    fields = root.get(url(registered, "add")).context["adminform"].form.fields
    for name, field in fields.items():
        kind = getattr(field.widget, "input_type", "text")
        if kind != "checkbox":
            for value in ["a\0b", LONG if kind in ("text", "password", "email") else HUGE]:
                bad = {name: value, f"{name}_0": value}  # A date and a time are two inputs.
                assert name in errors(root.post(url(registered, "add"), good | bad)), value[:30]
    root.post(url(registered, "add"), good)
    assert root.user.logentry_set.count() == 1


@every_model
def test_no_address_crashes_a_list(root, outsider, registered):
    ask(outsider, "Hello")
    listing = root.get(url(registered)).context
    filters, has_actions = listing["cl"].filter_specs, listing["action_form"] is not None
    names = ["q", "p", "o", "id__in", *(name for spec in filters for name in spec.expected_parameters())]
    for value in ["a\0b", HUGE]:
        for name in names:
            assert root.get(url(registered), {name: value}).status_code < 500
        selection = {"action": "delete_selected", "_selected_action": value}
        assert root.post(url(registered), selection).status_code == (400 if has_actions else 200)
        for page in ["change", "history", "delete"]:
            assert root.get(url(registered(pk=value), page)).status_code in (302, 403, 404)


@pytest.mark.parametrize("phrase", ["a\0b", LONG], ids=["nul", "long"])
def test_a_bad_search_says_what_is_wrong(staff, phrase):
    assert any(
        m.level_tag == "error" for m in staff.get(url(Conversation), {"q": phrase}).context["messages"]
    )
    source = {"app_label": "chatapp", "model_name": "apitoken", "field_name": "user", "term": phrase}
    assert staff.get("/admin/autocomplete/", source).json()["results"] == []


def test_an_encoding_that_can_spell_a_lone_surrogate_is_refused(staff):
    body = b'--x\r\nContent-Disposition: form-data; name="description"\r\n\r\n+2D0-\r\n--x--\r\n'
    kind = "multipart/form-data; boundary=x; charset=utf-7"
    assert staff.generic("POST", url(Agent, "add"), body, kind).status_code == 400
