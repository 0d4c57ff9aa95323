import pytest
from django.contrib.admin.models import LogEntry
from django.db import connection

from chatapp.agents import chat_models
from chatapp.models import ChatModel, Provider
from tests.admin.pages import PROVIDER, act, errors, listed, url

KEY = "sk-very-secret"
LOCAL = {"base_url": "http://localhost:11434/v1"}


def add(client, **changes):
    assert not errors(client.post(url(Provider, "add"), PROVIDER | changes))
    return Provider.objects.latest("pk")


def change(client, provider, **changes):
    found = errors(client.post(url(provider, "change"), PROVIDER | changes))
    provider.refresh_from_db()
    return found


def test_one_form_adds_the_endpoint_that_answers_next(staff):
    provider = add(staff, api_key=KEY)
    model = chat_models.default(staff.user.tenant_id)
    assert (model.name, model.provider, model.context_tokens) == ("large", provider, 8000)
    assert provider.api_key == KEY


def test_each_tenant_and_the_shared_providers_have_one_default(staff, stranger, root):
    add(root, model_name="old-shared")
    add(stranger, model_name="theirs")
    first = add(staff, model_name="first").chat_models.get()
    add(staff, model_name="second")
    add(root, model_name="shared")
    defaults = ChatModel.objects.filter(is_default=True).values_list("name", flat=True)
    assert set(defaults.all()) == {"theirs", "second", "shared"}
    staff.post(url(first, "change"), {"name": "first", "is_default": "on", "context_tokens": 999})
    assert set(defaults.all()) == {"theirs", "first", "shared"}


def test_a_second_model_of_the_same_name_is_a_form_error(staff):
    form = {"provider": add(staff).pk, "name": "large", "context_tokens": 999}
    assert "already" in errors(staff.post(url(ChatModel, "add"), form))["name"]
    assert not errors(staff.post(url(ChatModel, "add"), form | {"name": "small"}))


def test_the_key_is_kept_replaced_or_removed_but_never_shown(staff):
    provider = add(staff, api_key="old")
    assert not change(staff, provider, api_key=KEY)
    assert not change(staff, provider, name="Renamed")
    assert provider.api_key == KEY
    refused = staff.post(url(provider, "change"), PROVIDER | {"name": "", "api_key": KEY})
    assert "again" in errors(refused)["api_key"]
    pages = [url(Provider), url(provider, "change"), url(provider, "history"), url(provider, "delete")]
    shown = str([refused.text, *(staff.get(page).text for page in pages), list(LogEntry.objects.values())])
    assert KEY not in shown
    assert provider.encrypted_api_key not in shown
    assert not change(staff, provider, remove_key="on")
    assert provider.api_key == ""


def test_a_stored_key_does_not_follow_a_new_address(staff):
    provider, elsewhere = add(staff, api_key=KEY), "https://elsewhere.example/v1"
    assert "type the key again" in change(staff, provider, base_url=elsewhere)["api_key"]
    assert provider.base_url == PROVIDER["base_url"]
    assert not change(staff, provider, base_url=elsewhere, api_key="another")


def test_a_superuser_is_told_which_box_allows_a_private_address(root):
    assert (
        "turn on “Allow a private address”"
        in errors(root.post(url(Provider, "add"), PROVIDER | LOCAL))["base_url"]
    )
    assert add(root, **LOCAL, allow_private="on").allow_private


def test_staff_get_no_private_address(staff, root):
    refused = staff.post(url(Provider, "add"), PROVIDER | LOCAL | {"allow_private": "on"})
    assert "Only a superuser" in errors(refused)["base_url"]
    assert not add(staff, allow_private="on").allow_private

    provider = add(root, **LOCAL, allow_private="on", tenant=staff.user.tenant_id)
    assert "only a superuser can change it" in staff.get(url(provider, "change")).text
    assert staff.post(url(provider, "change"), PROVIDER).status_code == 403
    assert "superuser" in act(staff, "delete_selected", provider, post="yes").text


def test_the_address_is_resolved_outside_the_write_transaction(transactional_db, staff, monkeypatch):
    in_transaction = []
    monkeypatch.setattr(
        "chatapp.core.http._resolve", lambda host: in_transaction.append(connection.in_atomic_block) or []
    )
    add(staff)
    assert in_transaction == [False]


def test_shared_providers_are_a_superusers(staff, root):
    shared = add(root)
    assert shared.tenant is None
    assert listed(staff, Provider) == listed(staff, ChatModel) == []


@pytest.mark.parametrize("address", ["", "http://127.0.0.1:1/v1"], ids=["built-in", "environment"])
def test_of_managed_providers_and_models_only_access_and_prices_can_be_changed(root, settings, address):
    settings.MODEL_BASE_URL, settings.MODEL_NAME = address, "given"
    model = chat_models.register()
    for row in [model, model.provider]:
        assert root.get(url(row, "change")).status_code == 200
        assert "own settings" in root.post(url(row, "delete"), {"post": "yes"}).text
        assert "own settings" in act(root, "delete_selected", row, post="yes").text
    assert root.post(url(model.provider, "change"), PROVIDER).status_code == 403
    root.post(url(model, "change"), PROVIDER | {"input_price": "2.5"})
    kept = model.name, model.context_tokens, False, 2.5
    assert ChatModel.objects.values_list("name", "context_tokens", "is_default", "input_price").get() == kept


def test_the_list_says_when_the_environment_overrides_a_shared_default(root, settings):
    add(root)
    assert "overrides" not in root.get(url(Provider)).text
    settings.MODEL_BASE_URL, settings.MODEL_NAME = "http://127.0.0.1:1/v1", "given"
    assert "overrides the shared default" in root.get(url(Provider)).text
