import pytest

from chatapp.agents import chat_models
from chatapp.core.errors import NotFound, Unavailable
from chatapp.models import ChatModel, Provider


def add_model(name, tenant=None, *, is_default=True, api_key=""):
    provider = Provider.objects.create(
        name=name, tenant=tenant, base_url="https://models.example/v1", api_key=api_key
    )
    return ChatModel.objects.create(provider=provider, name=name, is_default=is_default)


def test_which_model_is_the_default(owner, outsider, settings):
    def defaults():
        return [chat_models.default(user.tenant_id).name for user in (owner, outsider)]

    add_model("optional", is_default=False)
    assert (defaults(), chat_models.built_in_is_a_default()) == (["built-in", "built-in"], True)
    add_model("own", owner.tenant)
    assert (defaults(), chat_models.built_in_is_a_default()) == (["own", "built-in"], True)
    add_model("shared")
    assert (defaults(), chat_models.built_in_is_a_default()) == (["own", "shared"], False)
    settings.MODEL_BASE_URL, settings.MODEL_NAME = "http://localhost/v1", "environment"
    assert defaults() == ["own", "environment"]


def test_another_tenants_model_cannot_be_chosen(owner, outsider):
    theirs = add_model("theirs", outsider.tenant)
    with pytest.raises(NotFound):
        chat_models.find(owner.tenant_id, "theirs")
    assert chat_models.resolve(owner.tenant_id, theirs.pk).name == "built-in"


def test_a_key_is_stored_encrypted_and_a_changed_secret_is_explained(owner, settings):
    add_model("paid", api_key="sk-secret")
    assert "sk-secret" not in str(Provider.objects.values())
    model = ChatModel.objects.get(name="paid")
    endpoint = chat_models.adapter(model).endpoint
    assert (endpoint.api_key, endpoint.allow_private) == ("sk-secret", False)
    settings.SECRET_KEY = "another"
    with pytest.raises(Unavailable, match="secret key has changed"):
        chat_models.adapter(model)
