"""What a browser does over HTTP: signing in through the form, and loading pages."""

import re
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from benchmarks.failure import Failure

_LOGIN = "/accounts/login/"


class Visitor:
    def __init__(self, url: str, name: str, password: str) -> None:
        self._url = url
        self._cookies = CookieJar()
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self._cookies))
        [csrf] = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', self.fetch(_LOGIN))
        self.fetch(_LOGIN, {"login": name, "password": password, "csrfmiddlewaretoken": csrf})
        if "sessionid=" not in self.cookie:
            raise Failure(f"{name} could not sign in.")

    @property
    def cookie(self) -> str:
        return "; ".join(f"{cookie.name}={cookie.value}" for cookie in self._cookies)

    def visit(self, path: str) -> None:
        """Load a page and the static files that it names."""
        html = self.fetch(path)
        for file in set(re.findall(r'(?:src|href)="(/static/[^"#]+)', html)):
            self.fetch(file)

    def fetch(self, path: str, form: dict[str, str] | None = None) -> str:
        try:
            with self._opener.open(self._url + path, urlencode(form).encode() if form else None, 30) as reply:
                body: bytes = reply.read()
        except OSError as error:
            raise Failure(f"{path}: {error}") from None
        return body.decode(errors="replace")
