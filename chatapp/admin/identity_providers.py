"""OpenID Connect providers, and trying them out."""

import json
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.response import TemplateResponse
from django.urls import path
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters

from chatapp.accounts import links
from chatapp.accounts.oidc import claims, providers
from chatapp.admin import private_addresses
from chatapp.admin.identity_provider_form import IdentityProviderForm
from chatapp.core.errors import ChatError, Forbidden
from chatapp.core.text import clean
from chatapp.models import IdentityProvider, Tenant
from chatapp.models.signin import Identity

_TENANT = ["tenant_claim", "tenant_names"]


class IdentityProviderAdmin(private_addresses.AddressedAdmin[IdentityProvider]):
    form = IdentityProviderForm
    superuser_only = ["tenant", "signs_in_to", "allow_private", *_TENANT]
    fixed = ["signs_in_to"]
    list_display = ["name", "signs_in_to", "issuer", "is_active"]
    list_select_related = ["tenant"]
    list_filter = ["tenant"]
    search_fields = ["name", "issuer"]
    list_before_template = "admin/chatapp/identityprovider/about.html"
    change_form_before_template = "admin/chatapp/identityprovider/notes.html"

    @admin.display(description="tenant", ordering="tenant")
    def signs_in_to(self, provider: IdentityProvider) -> str:
        return str(provider.tenant or "The whole installation")

    def get_fieldsets(self, request: HttpRequest, obj: IdentityProvider | None = None) -> Any:
        editable = obj is None or self.has_change_permission(request, obj)
        main = [
            "signs_in_to" if obj else "tenant",
            "name",
            "issuer",
            *(["has_moved"] if obj and editable and obj.identities.exists() else []),
            "allow_private",
            "client_id",
            *(["client_secret"] if editable else []),
            *(["remove_secret"] if obj and editable and obj.encrypted_secret else []),
            "secret_method",
            "scopes",
            "is_active",
        ]
        sections = {
            None: main,
            "Who gets in": ["creates_accounts", "required_claim", "required_values"],
            "Groups": ["groups_claim", "group_names"],
            "Tenants, for a provider of the whole installation": [] if obj and obj.tenant_id else _TENANT,
        }
        allowed = {title: self.allowed(request, fields) for title, fields in sections.items()}
        return [(title, {"fields": fields}) for title, fields in allowed.items() if fields]

    def get_urls(self) -> list[Any]:
        trial = self.admin_site.admin_view(self.trial_view)
        return [path("<object_id>/trial/", trial, name="chatapp_identityprovider_trial"), *super().get_urls()]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> Any:
        context["key"] = key = context["adminform"].form.instance.key
        context["callback"] = links.shown_to(request, "oidc_callback", key)
        context["entrance"] = links.shown_to(request, "oidc_start", key)
        return super().render_change_form(request, context, *args, **options)

    @method_decorator(sensitive_post_parameters("client_secret"))
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if self.manages(request):
            private_addresses.judge(request, "issuer")
        response = super().changeform_view(request, *args, **kwargs)
        provider = vars(request).get("saved_provider")
        return (
            _try_out(request, provider) if provider and request.POST.keys() & {"_test", "_try"} else response
        )

    def save_model(self, request: HttpRequest, obj: IdentityProvider, form: Any, change: bool) -> None:
        obj.save()
        vars(request)["saved_provider"] = obj

    def trial_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        if not self.manages(request):
            raise PermissionDenied
        if (provider := self.get_object(request, object_id)) is None:
            raise Http404
        outcome = request.session.pop(providers.trial_key(provider), {})
        if "claims" not in outcome:
            if "failure" in outcome:
                messages.error(request, f"The sign-in failed. {outcome['failure']}")
            return redirect("admin:chatapp_identityprovider_change", provider.pk)
        shown = clean(json.dumps(outcome["claims"], indent=2, ensure_ascii=False))
        context = {
            "title": f"A trial of {provider}",
            "opts": self.opts,
            "original": provider,
            "claims": shown,
        }
        context |= self.admin_site.each_context(request) | _verdict(provider, outcome["claims"])
        return TemplateResponse(request, "admin/chatapp/identityprovider/trial.html", context)

    def also_deleted(self, rows: QuerySet[IdentityProvider]) -> dict[str, int]:
        return {"connections to accounts": Identity.objects.filter(provider__in=rows).count()}


def _try_out(request: HttpRequest, provider: IdentityProvider) -> HttpResponse:
    from chatapp.accounts.oidc.protocol import Flow

    try:
        flow = Flow(request, provider)
        if "_try" in request.POST:
            context = {"provider": provider, "address": flow.begin({"trial": True})}
            return render(request, "account/oidc_leaving.html", context)
        said = "raises no objection to" if flow.test() else "does not say whether it accepts"
        messages.success(
            request, f"Connected. It {said} the client ID and secret. Now press “Try signing in”."
        )
    except ChatError as error:
        messages.error(request, f"The connection failed. {error.message}")
    return redirect("admin:chatapp_identityprovider_change", provider.pk)


def _verdict(provider: IdentityProvider, given: claims.Claims) -> dict[str, Any]:
    try:
        claims.check_required(provider, given)
        tenant = claims.tenant(provider, given) or Tenant.objects.filter(slug=Tenant.DEFAULT).first()
    except Forbidden as refusal:
        return {"refusal": refusal.message}
    groups = sorted(map(str, claims.groups(provider, given, tenant.pk))) if tenant else []
    return {"tenant": tenant, "groups": groups, "name": claims.name(given), "email": claims.email(given)}
