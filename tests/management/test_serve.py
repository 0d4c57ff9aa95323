"""`chatapp serve` as a process."""

import socket
import stat

import aiohttp
import pytest

from tests.support import sockets
from tests.support.server import Installation


def assert_plain_failure(result, cause):
    assert result.returncode != 0
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


async def test_a_first_start_and_a_second(install):
    with install(empty=True) as server:
        link = server.start().printed(r"http\S+/welcome/\S+")[0]
        server.printed("No model can answer yet")
        async with aiohttp.ClientSession(server.url, cookie_jar=aiohttp.CookieJar(unsafe=True)) as http:
            for path in ("/healthz", "/readyz"):
                assert (await http.get(path, headers={"Host": "any.example"})).status == 200
            assert (await http.get("/", headers={"Host": "any.example"})).status == 400
            assert "Add an endpoint" in await (await http.get(link)).text()
            assert (await http.get("/static/chatapp/js/page.js")).content_type == "text/javascript"
            assert "DEBUG" not in await (await http.get("/nowhere/")).text()

            if "CHATAPP_DATABASE_URL" not in server.env:
                assert_plain_failure(server.run("serve", "--port", 0, check=False), "already serving")
            assert server.stop() == 0
            server.start().printed("admin has no password")
            assert "Add an endpoint" in await (await http.get("/")).text()  # The secret was kept.
    assert stat.S_IMODE((server.cwd / "data" / "secret.key").stat().st_mode) == 0o600


def test_a_port_in_use_gets_a_plain_message(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = Installation(tmp_path / "data").run("serve", "--port", taken.getsockname()[1], check=False)
    assert_plain_failure(result, "already in use")


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"CHATAPP_MODEL": "only-a-name"}, "CHATAPP_MODEL_BASE_URL"),
        ({"CHATAPP_PUBLIC_URL": "chat.example"}, "CHATAPP_PUBLIC_URL"),
        ({"CHATAPP_DATABASE_URL": "mysql://localhost/chat"}, "CHATAPP_DATABASE_URL"),
        (
            {"CHATAPP_DATABASE_URL": "postgresql://%2Fno%2Fsuch%2Ffolder/chat"},
            "The database chat cannot be used",
        ),
        ({"CHATAPP_DATA_DIR": "/dev/null/data"}, "CHATAPP_DATA_DIR"),
    ],
)
def test_a_bad_setting_gets_a_plain_message(tmp_path, variables, cause):
    assert_plain_failure(
        Installation(tmp_path / "data", **variables).run("serve", "--port", 0, check=False), cause
    )


async def test_the_environments_endpoint_answers_with_its_key_and_no_local_model_starts(install, model):
    with install(model, CHATAPP_MODEL_API_KEY="sk-secret", CHATAPP_LOCAL_MODEL="/no/such/model") as server:
        token = server.start().add_user("owner")
        async with sockets.over_tcp(server.url, token) as client:
            assert (await client.ask("Hi"))["status"] == "completed"
    assert model.headers[0]["Authorization"] == "Bearer sk-secret"
    assert "model" not in "".join(server.output[1:])
