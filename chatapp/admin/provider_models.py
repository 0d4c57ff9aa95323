"""“Fetch models”: the page on which staff tick the ones to add, out of a provider's own list."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from chatapp.admin import defaults
from chatapp.admin.base import ConsoleAdmin
from chatapp.agents import trials
from chatapp.core.errors import ChatError
from chatapp.core.text import counted
from chatapp.models import ChatModel, Provider
from chatapp.models.transactions import writing
from chatapp.providers.catalogue import Listed


def view(console: ConsoleAdmin[Provider], request: HttpRequest, provider: Provider) -> HttpResponse:
    back = redirect("admin:chatapp_provider_change", provider.pk)
    try:
        listed = trials.list_models(provider)
    except ChatError as error:
        messages.error(request, f"Its models could not be fetched. {error.message}")
        return back
    if request.method == "POST":
        default = request.POST.get("default", "")
        wanted = {*request.POST.getlist("model"), default}
        if chosen := [model for model in listed if model.name in wanted]:
            if "as_default" in request.GET:
                default = default or chosen[0].name
            report = _add(provider, chosen, default)
            console.log_change(request, provider, report)
            messages.success(request, report)
            return back
        messages.error(request, "Tick at least one model.")
    present = set(provider.chat_models.values_list("name", flat=True))
    context: dict[str, Any] = {"opts": console.opts, "original": provider, "title": f"Models at {provider}"}
    context |= {"listed": listed, "present": present} | console.admin_site.each_context(request)
    return TemplateResponse(request, "admin/chatapp/provider/models.html", context)


def _add(provider: Provider, chosen: list[Listed], default: str) -> str:
    """A model that is there already keeps what staff have set."""
    added, report = 0, ""
    with writing():
        for listed in chosen:
            facts: dict[str, Any] = {"supports_images": listed.sees, "supports_tools": listed.calls_tools}
            if listed.context_tokens:
                facts["context_tokens"] = listed.context_tokens
            model, new = ChatModel.objects.get_or_create(provider=provider, name=listed.name, defaults=facts)
            added += new
            if model.name == default:
                model.is_default, report = True, f" {model} is the default."
                defaults.save_model(model)
    return f"Added {counted(added, 'model')}.{report}"
