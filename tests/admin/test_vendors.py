"""Presets, “Test connection” and “Fetch models”. Every address that is posted is the test's own server."""

import pytest
from django.db import connection

from chatapp.agents import chat_models, trials
from chatapp.models import ChatModel, EmbeddingModel, Provider
from chatapp.providers.vendors import VENDORS
from tests.admin.pages import PROVIDER, errors, url
from tests.providers.vendors import MODELS, Vendors
from tests.providers.vendors.rules import KEY


@pytest.fixture
def vendors():
    server = Vendors()
    yield server
    server.close()


def submit(client, vendors, vendor, button, **changes):
    form = {"vendor": vendor, "base_url": vendors.url_of(vendor), "api_key": KEY, "allow_private": "on"}
    form |= {"model_name": "", button: "", **changes}
    return client.post(url(Provider, "add"), PROVIDER | form, follow=True)


@pytest.mark.parametrize("vendor", [vendor for vendor in VENDORS.values() if vendor.key], ids=lambda v: v.key)
def test_a_preset_fills_in_the_form(root, vendor):
    page = root.get(url(Provider, "add"), {"vendor": vendor.key})
    filled = page.context["adminform"].form.initial
    assert (filled["vendor"], filled["base_url"]) == (vendor.key, vendor.address)
    assert filled["allow_private"] == ("localhost" in vendor.address)


def test_an_unknown_vendor_is_no_preset_and_cannot_be_saved(staff):
    assert (
        "base_url" not in staff.get(url(Provider, "add"), {"vendor": "<x>"}).context["adminform"].form.initial
    )
    assert "vendor" in errors(staff.post(url(Provider, "add"), PROVIDER | {"vendor": "nobody"}))


def test_azures_address_must_be_completed(staff):
    form = PROVIDER | {"vendor": "azure", "base_url": "https://YOUR-RESOURCE.example/openai/v1"}
    assert "name of your resource" in errors(staff.post(url(Provider, "add"), form))["base_url"]


@pytest.mark.parametrize("vendor", MODELS)
def test_the_connection_is_tested_by_a_real_answer(root, vendors, vendor):
    page = submit(root, vendors, vendor, "_test", model_name=MODELS[vendor])
    assert f"Connected. {MODELS[vendor]} answered." in page.text
    assert (len(vendors.requests), vendors.rejections) == (1, [])


@pytest.mark.parametrize(("button", "model"), [("_test", "large"), ("_test", ""), ("_fetch", "")])
def test_a_wrong_key_is_named_and_not_shown(root, vendors, button, model):
    page = submit(root, vendors, "groq", button, api_key="sk-wrong-secret", model_name=model).text
    assert ("refused the API key" in page, "wrong-secret" in page) == (True, False)


def test_a_provider_without_a_model_says_what_comes_next(root, vendors):
    assert "It lists 1 model." in submit(root, vendors, "groq", "_test").text
    assert "has no models yet" in submit(root, vendors, "groq", "_save").text
    assert "deployments" in submit(root, vendors, "azure", "_fetch").text


@pytest.mark.parametrize(
    ("vendor", "context", "sees"),
    [
        *((vendor, 1_000_000, True) for vendor in ("anthropic", "gemini", "openrouter")),
        ("openai_responses", 128_000, True),
        ("mistral", 131_072, True),
        ("groq", 131_072, False),
        ("vllm", 8192, False),
        ("llamacpp", 8192, False),
        ("ollama", 128_000, False),
    ],
)
def test_a_fetched_model_comes_with_what_its_vendor_says_of_it(root, vendors, vendor, context, sees):
    page = submit(root, vendors, vendor, "_fetch")
    assert [model.name for model in page.context["listed"]] == [MODELS[vendor]]
    root.post(page.request["PATH_INFO"], {"model": ["not-listed"], "default": MODELS[vendor]})
    model = Provider.objects.get(vendor=vendor).chat_models.get()
    assert (model.name, model.context_tokens, model.supports_images) == (MODELS[vendor], context, sees)
    assert chat_models.default(root.user.tenant_id) == model


def test_fetching_again_keeps_what_staff_have_set(root, vendors):
    path = submit(root, vendors, "groq", "_fetch", model_name=MODELS["groq"]).request["PATH_INFO"]
    assert "Tick at least one" in root.post(path).text
    assert "Added 0 models" in root.post(path, {"model": MODELS["groq"]}, follow=True).text
    assert ChatModel.objects.get(provider__vendor="groq").context_tokens == PROVIDER["context_tokens"]


def test_only_who_may_change_a_provider_may_use_its_key(root, staff, stranger, client, vendors):
    path = submit(root, vendors, "groq", "_fetch", tenant=staff.user.tenant_id).request["PATH_INFO"]
    assert [each.get(path).status_code for each in (staff, stranger, client)] == [403, 404, 302]
    assert stranger.post(path, {"model": MODELS["groq"]}).status_code == 404
    assert root.get(url(chat_models.register().provider, "models")).status_code == 403


def test_a_trial_goes_through_the_guard(staff, vendors):
    provider = Provider.objects.create(name="Near", tenant=staff.user.tenant, base_url=vendors.url_of("groq"))
    assert "private or local" in staff.get(url(provider, "models"), follow=True).text


def test_no_trial_runs_inside_a_transaction(transactional_db, root, vendors, monkeypatch):
    inside, run = [], trials._run
    monkeypatch.setattr(trials, "_run", lambda work: inside.append(connection.in_atomic_block) or run(work))
    submit(root, vendors, "groq", "_test")
    root.post(url(Provider.objects.get(vendor="groq"), "models"), {"model": MODELS["groq"]})
    assert inside == [False, False]


def test_staff_say_how_hard_a_model_thinks(root, vendors):
    submit(root, vendors, "anthropic", "_save", model_name="claude-opus-4-8")
    model = ChatModel.objects.get(name="claude-opus-4-8")
    root.post(url(model, "change"), {"name": model.name, "context_tokens": 999, "thinking": "high"})
    trials.ask(ChatModel.objects.get(pk=model.pk))
    assert vendors.requests[0]["output_config"] == {"effort": "high"}


def test_a_vendor_without_embeddings_is_not_offered_for_them(root, vendors):
    submit(root, vendors, "anthropic", "_save")
    submit(root, vendors, "mistral", "_save")
    offered = root.get(url(EmbeddingModel, "add")).context["adminform"].form.fields["provider"].queryset
    assert [provider.vendor for provider in offered] == ["mistral"]
