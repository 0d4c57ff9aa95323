"""A web server on loopback whose pages a test sets."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from yarl import URL


class Site:
    def __init__(self):
        self.pages = {}
        self.requests = []
        """The address and the headers of each."""
        self.closing = threading.Event()
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = URL(self.path)
                site.requests.append((url, self.headers))
                with suppress(ConnectionError):
                    site.pages.get(url.path, response("", status=404))(self)

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def serve(self, path, *args, **kwargs):
        """Takes what `response` does, and gives the page's address."""
        self.pages[path] = response(*args, **kwargs)
        return self.url + path

    def stall(self, path):
        """A page that begins and never ends."""

        def send(handler):
            response("Soon", headers={"Content-Length": "100"})(handler)
            self.closing.wait()

        self.pages[path] = send
        return self.url + path

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


def response(body, content_type="text/plain", status=200, headers=None):
    """A dict is sent as JSON."""
    if isinstance(body, dict):
        body, content_type = json.dumps(body), "application/json"

    def send(handler):
        handler.send_response(status)
        for name, value in ({"Content-Type": content_type} | (headers or {})).items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(body.encode() if isinstance(body, str) else body)

    return send
