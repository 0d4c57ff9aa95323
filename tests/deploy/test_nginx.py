"""deploy/nginx.conf before a real server, over TLS. Its other server is down, as in a rolling restart."""

import os
import re
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager
from io import BytesIO

import aiohttp
import pytest

from chatapp.core import limits
from tests.support.model_server import Gate, ScriptedModel
from tests.support.needs import missing
from tests.support.server import PASSWORD, ROOT, Installation
from tests.support.sockets import Socket, bearer
from tests.support.streams import Stream

pytestmark = pytest.mark.slow

MAIN = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    include site.conf;
}
"""


class Site:
    def __init__(self, url, certificate, token, model):
        self.url, self.token, self.model = url, token, model
        self._trust = ssl.create_default_context(cafile=certificate)

    def client(self, **options):
        return aiohttp.ClientSession(self.url, connector=aiohttp.TCPConnector(ssl=self._trust), **options)


@contextmanager
def reserved_port():
    """Refuses connections, and is given to no one else, but a program that asks for it may listen there."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextmanager
def nginx(program, folder, changes):
    text = (ROOT / "deploy/nginx.conf").read_text()
    for shipped, ours in changes.items():
        assert shipped in text
        text = text.replace(shipped, ours)
    (folder / "site.conf").write_text(text)
    (folder / "nginx.conf").write_text(MAIN)
    certify = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem -subj /CN=test"
    )
    subprocess.run([*certify.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True)
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while not (folder / "nginx.pid").exists():  # Written once it listens.
                assert process.poll() is None
                time.sleep(0.02)
            yield
        finally:
            process.kill()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not (program := shutil.which("nginx", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))):
        missing("nginx is not installed")
    folder, model = tmp_path_factory.mktemp("nginx"), ScriptedModel()
    with reserved_port() as plain, reserved_port() as secure, reserved_port() as down:
        url = f"https://127.0.0.1:{secure}"
        with reserved_port() as up, Installation(folder / "data", model, CHATAPP_PUBLIC_URL=url) as server:
            token = server.add_user("ada")
            server.port = up
            server.start()
            changes = {
                "127.0.0.1:8001": f"127.0.0.1:{down}",
                "127.0.0.1:8002": f"127.0.0.1:{up}",
                "listen 80;": f"listen 127.0.0.1:{plain};",
                "listen 443 ": f"listen 127.0.0.1:{secure} ",
                "/etc/ssl/chatapp": str(folder),
            }
            with nginx(program, folder, changes):
                yield Site(url, folder / "fullchain.pem", token, model)
    model.close()


async def test_a_browser_signs_in_and_chats_over_the_pages_socket(site):
    site.model.reply("Through the proxy.")
    async with site.client(headers={"Origin": site.url}, cookie_jar=aiohttp.CookieJar(unsafe=True)) as http:
        form = await (await http.get("/accounts/login/")).text()
        [csrf] = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', form)
        fields = {"login": "ada", "password": PASSWORD, "csrfmiddlewaretoken": csrf}
        assert 'name="content"' in await (await http.post("/accounts/login/", data=fields)).text()

        async with http.ws_connect("/ws/page/") as opened:
            page = Socket(opened.send_str, opened.receive_str, is_api=False)
            await page.send("Hello")
            while "proxy." not in (await page.until("html"))["html"]:
                pass


async def test_events_arrive_while_the_model_is_still_writing(site):
    site.model.reply("First, ", gate := Gate(), "second.")
    async with site.client(headers=bearer(site.token)) as http:
        path = (
            "/api/v1/conversations/"
            + (await (await http.post("/api/v1/conversations", json={})).json())["id"]
        )
        await http.post(f"{path}/messages", json={"content": "Hello"})
        async with http.get(f"{path}/events?after=0") as response:
            stream = Stream(response.content.readany)
            assert (await stream.until("message_chunk"))[-1]["content"] == "First, "
            gate.open()
            assert (await stream.until("run_finished"))[-1]["status"] == "completed"


async def test_a_large_upload_passes_and_a_request_that_is_too_large_gets_chatapps_own_error(site):
    async with site.client(headers=bearer(site.token)) as http:
        upload = aiohttp.FormData()
        upload.add_field("file", BytesIO(text := b"A line of text.\n" * 2**17), filename="long.txt")
        stored = await http.post("/api/v1/attachments", data=upload)
        assert (stored.status, (await stored.json())["size"]) == (201, len(text))

        refused = await http.post("/api/v1/conversations", data=BytesIO(b" " * (limits.REQUEST_BYTES + 1)))
        assert (refused.status, (await refused.json())["error"]["code"]) == (413, "too_large")
