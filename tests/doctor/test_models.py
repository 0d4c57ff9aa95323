"""Which of the models that staff have added are asked."""

from chatapp.doctor import database, models
from chatapp.models import Agent, ChatModel, EmbeddingModel, Provider
from tests.support.model_server import Refuse


def test_those_in_use_and_one_of_every_other_provider(owner, model):
    used, spare = (
        Provider.objects.create(name=name, tenant=owner.tenant, base_url=model.url, allow_private=True)
        for name in ("Used", "Spare")
    )
    ChatModel.objects.create(provider=used, name="unused")
    ChatModel.objects.create(provider=used, name="usual", is_default=True)
    Agent.objects.update(model=ChatModel.objects.create(provider=used, name="named"))
    for name in "first", "second":
        ChatModel.objects.create(provider=spare, name=name)
    EmbeddingModel.objects.create(provider=used, name="embedder")
    found = database.Found(is_readable=True)
    assert list(database.note_models(found)) == []

    model.reply(Refuse(404))
    findings = [finding for each in found.chat_models for finding in models.ask(each)]
    assert [request["model"] for request in model.requests] == ["usual", "named", "first"]
    assert [finding.level for finding in findings] == ["FAIL", "ok", "ok"]
    assert list(models.own(found)) == []  # Nobody needs the built-in one.
    [lacking] = models.embeddings(found, *found.embedding_tenants)
    assert (lacking.level, "embedder is not available" in lacking.text) == ("FAIL", True)
