"""The authorization code flow, by allauth, with PKCE. It ends with the claims, and signs nobody in."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.core.exceptions import ImproperlyConfigured, PermissionDenied
from django.http import HttpRequest

from chatapp.accounts import links
from chatapp.accounts.oidc import providers, transport
from chatapp.accounts.oidc.claims import Claims
from chatapp.core.errors import ChatError, Forbidden, Invalid, Unavailable
from chatapp.core.text import clean, shorten
from chatapp.models import IdentityProvider

SUBJECT_CHARS = 191  # allauth's limit.


class Flow(OpenIDConnectProvider):  # type: ignore[misc]
    """allauth's provider, set up from our row: its own table would keep the secret in clear."""

    def __init__(self, request: HttpRequest, row: IdentityProvider) -> None:
        method = row.secret_method if row.encrypted_secret else IdentityProvider.SecretMethod.POST
        options = {"server_url": row.issuer.rstrip("/"), "scope": row.scopes.split()}
        app = SocialApp(
            provider=self.id,
            provider_id=f"{row.pk}-{row.key}",
            client_id=row.client_id,
            secret=row.secret,
            settings=options | {"oauth_pkce_enabled": True, "token_auth_method": method},
        )
        super().__init__(request, app)
        self.row, self.endpoints = row, _Endpoints(self)

    def begin(self, errand: dict[str, Any]) -> str:
        """Where to send the browser. The session keeps `errand` for `resume`."""
        nonce = secrets.token_urlsafe(24)
        with self._asking():
            data = {"errand": errand, "nonce": nonce}
            address: str = self.redirect(self.request, "login", data=data, auth_params={"nonce": nonce}).url
            endpoint: str = self.endpoints.authorize_url
        # allauth appends "?" even to an endpoint that has a query.
        return address.replace(f"{endpoint}?", f"{endpoint}&", 1) if "?" in endpoint else address

    def resume(self) -> dict[str, Any]:
        """At the callback. It works once, for ten minutes, in the browser that began."""
        try:
            self._state = self.unstash_redirect_state(self.request, self.request.GET.get("state", ""))
        except PermissionDenied:
            raise Forbidden("This sign-in has expired, or began in another browser. Try again.") from None
        return dict(self._state["data"]["errand"])

    def claims(self) -> Claims:
        if (error := self.request.GET.get("error")) or not self.request.GET.get("code"):
            raise Unavailable(
                f"The provider sent no code ({transport.oauth_code(error) or 'no reason given'})."
            )
        with self._asking():
            endpoints, verifier = self.endpoints, self._state["pkce_code_verifier"]
            client = endpoints.get_client(self.request, self.app)
            tokens = endpoints.get_access_token_data(self.request, self.app, client, verifier)
            if not tokens.get("id_token"):
                raise Unavailable("The provider sent no ID token.")
            self.app.settings["fetch_userinfo"] = "userinfo_endpoint" in endpoints.openid_config
            login = endpoints.complete_login(
                self.request, self.app, endpoints.parse_token(tokens), response=tokens
            )
            return self._verified(**login.account.extra_data)

    def keep_for_console(self) -> None:
        """A trial ends on a page that shows the claims, or why there are none."""
        try:
            outcome: dict[str, Any] = {"claims": self.claims()}
        except ChatError as error:
            outcome = {"failure": error.message}
        self.request.session[providers.trial_key(self.row)] = outcome

    def test(self) -> bool:
        """Offers a code that was never issued. True if the refusal shows that the client was accepted."""
        with self._asking():
            client = self.endpoints.get_client(self.request, self.app)
            try:
                client.get_access_token(secrets.token_urlsafe(24), secrets.token_urlsafe(48))
            except transport.Refused as refusal:
                if refusal.status == 401 or refusal.reason in ("invalid_client", "unauthorized_client"):
                    raise Forbidden(
                        "The provider refuses the client ID, the secret, or how the secret is sent."
                    ) from None
                if refusal.status != 400 and not refusal.reason:
                    raise
                return refusal.reason == "invalid_grant"
        return False

    def get_oauth2_adapter(self, request: HttpRequest) -> "_Endpoints":
        return self.endpoints

    def extract_common_fields(self, data: Any) -> dict[str, Any]:
        """`claims` reads these, and takes values of any type."""
        return {}

    def extract_email_addresses(self, data: Any) -> list[Any]:
        return []

    def _verified(self, id_token: dict[str, Any], userinfo: dict[str, Any] | None = None) -> Claims:
        """allauth has checked the issuer, the audience and the expiry, but checks none of this."""
        subject = id_token["sub"]
        if not (isinstance(subject, str) and 0 < len(subject) <= SUBJECT_CHARS and clean(subject) == subject):
            raise Unavailable("The ID token names nobody.")
        if id_token.get("nonce") != self._state["data"]["nonce"]:
            raise Unavailable("The ID token belongs to another sign-in.")
        if id_token.get("azp", self.row.client_id) != self.row.client_id:
            raise Unavailable("The ID token was issued to another client.")
        if userinfo and userinfo.get("sub") != subject:
            raise Unavailable("The provider's ID token and its user info name different people.")
        return (userinfo or {}) | id_token

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            with transport.allowing(private=self.row.allow_private):
                yield
        except OAuth2Error:
            raise Unavailable(
                "The provider's token is missing, has expired, or is for another issuer or client."
            ) from None
        # allauth takes the shape of an answer on trust.
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            OverflowError,
            RecursionError,
            ImproperlyConfigured,
        ):
            raise Unavailable("The answer is not that of an OpenID Connect provider.") from None


class _Endpoints(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def __init__(self, flow: Flow) -> None:
        super().__init__(flow.request, flow.sub_id)
        self._flow = flow

    def get_provider(self) -> Flow:
        return self._flow

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return links.shown_to(request, "oidc_callback", self._flow.row.key)

    @cached_property
    def openid_config(self) -> dict[str, Any]:
        config: dict[str, Any] = super().openid_config
        row = self._flow.row
        if config["issuer"].rstrip("/") != row.issuer.rstrip("/"):
            claimed = clean(shorten(config["issuer"], 200))
            raise Unavailable(f"The provider calls itself {claimed}. Its address here must be just that.")
        try:
            transport.checked(config["authorization_endpoint"], allow_private=row.allow_private)
        except Invalid as error:
            raise Unavailable(f"Its sign-in page cannot be used. {error.message}") from None
        # The standard's default, where allauth's is the other method.
        return {"token_endpoint_auth_methods_supported": ["client_secret_basic"]} | config
