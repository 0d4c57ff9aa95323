from contextlib import closing

from chatapp.agents import chat_models
from chatapp.models import EmbeddingModel, Provider
from tests.admin.pages import act, errors, url
from tests.support.indexed import ScriptedEmbeddings


def provider(tenant, base_url="https://vendor.example/v1", **more):
    return Provider.objects.create(tenant=tenant, name="Vendor", base_url=base_url, **more)


def add(client, at, **fields):
    return errors(client.post(url(EmbeddingModel, "add"), {"provider": at.pk, "name": "small", **fields}))


def test_the_list_says_what_is_in_use(staff):
    assert "embeddings are off" in staff.get(url(EmbeddingModel)).text
    assert add(staff, provider(staff.user.tenant), name="<b>") == {}
    assert "with <strong>&lt;b&gt;</strong>" in staff.get(url(EmbeddingModel)).text


def test_a_tenant_has_one_and_one_is_shared(root):
    for tenant in (root.user.tenant, None):
        assert add(root, provider(tenant)) == {}
        assert "already" in add(root, provider(tenant))["provider"]


def test_staff_choose_only_among_their_own_endpoints(staff, root, outsider):
    for foreign in (provider(outsider.tenant), provider(None)):
        assert "provider" in add(staff, foreign)
    assert "provider" in add(root, chat_models.register().provider)
    assert "threshold" in add(staff, provider(staff.user.tenant), threshold=101)


def test_a_model_can_be_tested(staff):
    with closing(ScriptedEmbeddings()) as embeddings:
        at = provider(staff.user.tenant, embeddings.url, allow_private=True)
        model = EmbeddingModel.objects.create(provider=at, name="small")
        assert "Its vectors have 5 numbers" in staff.get(act(staff, "test", model).url).text
        embeddings.respond = lambda body: (404, {})
        assert "knows no such model" in staff.get(act(staff, "test", model).url).text
