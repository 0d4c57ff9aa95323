"""A real OpenID Connect provider on loopback: oidc-provider-mock, which is built on Authlib."""

import html
import json
import re
import threading
from contextlib import contextmanager

import flask
import oidc_provider_mock
import pytest
import requests
from werkzeug.serving import make_server


class Provider:
    def __init__(self):
        self.app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
        self.app.wsgi_app = self.app.wsgi_app.app  # Without Werkzeug's debugger.
        self.app.after_request(self._answer)
        self.http = requests.Session()
        self.http.trust_env = False
        self.reset()

    def reset(self):
        self.requests = []
        self.faults = {}
        """By path: what turns its JSON into the answer of a faulty provider."""

    def register(self, callback, method="client_secret_basic"):
        body = {"redirect_uris": [callback], "token_endpoint_auth_method": method}
        client = self.http.post(f"{self.url}/oauth2/clients", json=body).json()
        return client["client_id"], client["client_secret"]

    def knows(self, subject, **claims):
        self.http.put(f"{self.url}/users/{subject}", json=claims).raise_for_status()

    def authorize(self, leaving, **form):
        """Fills in the form that our page `leaving` leads to. Returns where the browser is sent back to."""
        address = html.unescape(re.search(r'content="0; url=([^"]+)"', leaving.text)[1])
        return self.http.post(address, form, allow_redirects=False).headers["Location"]

    def _answer(self, response):
        self.requests.append((flask.request.path, flask.request.values.to_dict()))
        if fault := self.faults.get(flask.request.path):
            changed = fault(response.json)
            return changed if isinstance(changed, flask.Response) else flask.Response(json.dumps(changed))
        return response


@contextmanager
def identity_provider():
    provider = Provider()
    server = make_server("127.0.0.1", 0, provider.app, threaded=True)
    provider.url = f"http://localhost:{server.port}"
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        try:
            yield provider
        finally:
            server.shutdown()
            server.server_close()
