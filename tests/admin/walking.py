"""Every request that the console offers, found from its registry and its URL patterns."""

import re
from itertools import product
from urllib.parse import urlencode

from asgiref.sync import async_to_sync
from django.urls import NoReverseMatch, URLResolver, reverse

from chatapp.admin import console
from chatapp.models import Conversation
from tests.admin.pages import url

MODELS = list(console._registry)
_DJANGOS = re.compile(
    r"log(in|out)|app_list|jsi18n|autocomplete|chatapp_[a-z]+_(changelist|add|change|delete|history)"
)


def body(response):
    async def collected():
        return b"".join([part async for part in response.streaming_content])

    is_async = response.streaming and response.is_async
    return (async_to_sync(collected)() if is_async else response.getvalue()).decode(errors="replace")


def custom_patterns(patterns=None, prefix=""):
    """Each with the model under whose address it lies, if any."""
    for pattern in console.get_urls() if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from custom_patterns(pattern.url_patterns, prefix + str(pattern.pattern))
        elif pattern.name and not _DJANGOS.fullmatch(pattern.name):
            yield next((m for m in MODELS if prefix == f"chatapp/{m._meta.model_name}/"), None), pattern
        elif not pattern.name:  # Django has two: a redirect from a row's old address, and the catch-all.
            assert str(pattern.pattern) in ("<path:object_id>/", "(?P<url>.*)$"), f"{pattern} needs a name"


def addresses(pattern, model, hidden):
    """With the hidden rows' keys, in every way that fits. The first key is the model's own."""
    conversation = hidden[Conversation]
    inner = [conversation.runs.first().pk, conversation.messages.first().pk]
    keys = list(dict.fromkeys(map(str, [*(row.pk for row in hidden.values()), *inner])))
    names = list(pattern.pattern.regex.groupindex)
    own = [str(hidden[model].pk)] if model else keys
    found = []
    for values in product(*(own if name == "object_id" else keys for name in names)):
        try:
            found.append(reverse(f"admin:{pattern.name}", kwargs=dict(zip(names, values, strict=True))))
        except NoReverseMatch:
            continue
    assert found, f"no hidden row fits {pattern}"
    return found


def pointers(hidden):
    """Parameters that name the hidden rows, for a page that takes any of them."""
    conversation = hidden[Conversation]
    named = {model._meta.model_name: row.pk for model, row in hidden.items()}
    return named | {"run": conversation.runs.first().pk, "message": conversation.messages.first().pk}


def of_custom(client, pattern, model, hidden):
    by_slug = {"tenant": hidden[Conversation].tenant.slug}
    for address in addresses(pattern, model, hidden):
        for query in ({}, pointers(hidden), {"tenant": pointers(hidden)["tenant"]}, by_slug):
            yield client.get(address, query)
        yield client.post(
            address, pointers(hidden) | {"post": "yes", "_selected_action": _key(model, hidden)}
        )


def of_model(client, model, hidden):
    row, model_admin = hidden[model], console.get_model_admin(model)
    yield (listing := client.get(url(model)))
    for query in _queries(listing, hidden):
        yield client.get(f"{url(model)}?{query}")
    yield client.get(url(model, "add"), pointers(hidden))
    yield client.post(url(model, "add"), pointers(hidden))
    for page in ("change", "history", "delete"):
        yield client.get(url(row, page))
    yield client.post(url(row, "change"), {"name": "taken"})
    yield client.post(url(row, "delete"), {"post": "yes"})
    for action, more in product([*(model_admin.actions or ()), "delete_selected"], ({}, {"post": "yes"})):
        name = getattr(action, "__name__", action)
        yield client.post(url(model), {"action": name, "_selected_action": row.pk, **more})
    for field in (*model._meta.fields, *model._meta.many_to_many):
        if field.is_relation:
            source = {"app_label": "chatapp", "model_name": model._meta.model_name, "field_name": field.name}
            yield client.get("/admin/autocomplete/", source)


def _queries(listing, hidden):
    """A search by text and by key, each filter's choices, and each filter aimed at the hidden rows."""
    yield "q=us"
    yield urlencode({"q": hidden[Conversation].pk})
    yield urlencode({"tenant__id__exact": hidden[Conversation].tenant_id})
    if listing.status_code == 200 and (page := listing.context.get("cl")):
        for spec in page.filter_specs:
            offered = [choice["query_string"] for choice in spec.choices(page) if "query_string" in choice]
            yield from (query.removeprefix("?") for query in offered if query != "?")
            for parameter in filter(None, spec.expected_parameters()):
                aimed = (
                    key for name, key in pointers(hidden).items() if name.removeprefix("chat") in parameter
                )
                yield from (urlencode({parameter: key}) for key in aimed)


def _key(model, hidden):
    return hidden[model or Conversation].pk
