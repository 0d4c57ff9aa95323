"""Each module's `rows(known)` adds rows with "hush" in their names to those that are `known`, by model."""

import pkgutil
from importlib import import_module

from chatapp.accounts import tokens, users
from chatapp.agents import chat_models, defaults
from chatapp.models import (
    Agent,
    AllowedHost,
    AllowedOrigin,
    Collection,
    EmbeddingModel,
    Gap,
    Group,
    McpServer,
    Provider,
    SearchService,
)
from tests.admin.pages import ask
from tests.support.documents import add


def every_row():
    """One of every registered model, in a tenant of their own."""
    chat_models.register()
    tenant = defaults.tenant("hush")
    user = users.add("hush-user", tenant)
    provider = Provider.objects.create(tenant=tenant, name="hush-provider", base_url="https://hush.example")
    agent = Agent.objects.create(tenant=tenant, name="hush-agent")
    collection = Collection.objects.create(tenant=tenant, name="hush-collection")
    rows = [
        collection,
        add(collection, "hush.md", "hush"),
        Group.objects.create(tenant=tenant, name="hush-group"),
        tenant,
        user,
        provider,
        agent,
        provider.chat_models.create(name="hush-model"),
        EmbeddingModel.objects.create(provider=provider, name="hush-embedder"),
        McpServer.objects.create(tenant=tenant, name="hush-server", url="https://hush.example"),
        SearchService.objects.create(tenant=tenant, base_url="https://hush.example"),
        AllowedHost.objects.create(tenant=tenant, host="hush.internal"),
        AllowedOrigin.objects.create(tenant=tenant, origin="https://hush.example"),
        tokens.issue(user, name="hush-token")[0],
        conversation := ask(user, "hush-question", agent=agent.name),
        Gap.objects.create(conversation=conversation, agent_name=agent.name, question="hush-gap"),
        conversation.shares.create(title="hush-link"),
        conversation.feedback.create(
            message=conversation.messages.get(), rating="down", comment="hush-comment"
        ),
    ]
    known = {type(row): row for row in rows}
    for area in pkgutil.iter_modules(__path__):
        known |= {type(row): row for row in import_module(f"{__name__}.{area.name}").rows(known)}
    return known
