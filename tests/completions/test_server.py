"""The OpenAI-compatible endpoint of a real server."""

import os
import re
import subprocess
import sys

import openai
import pytest

from tests.completions.calling import heard, user
from tests.support.model_server import Call, Gate
from tests.support.server import ROOT


@pytest.fixture
def server(install, model):
    with install(model) as installation:
        installation.token = installation.add_user("owner")
        installation.start()
        with openai.OpenAI(base_url=f"{installation.url}/v1", api_key=installation.token) as client:
            installation.ask = lambda text, **more: client.chat.completions.create(
                model="assistant", messages=[user(text)], **more
            )
            yield installation


def test_the_manuals_example_streams_an_answer(server, model):
    model.reply("Let me check.", Call("calculate", expression="1234 * 567"))
    model.reply("It is 699678.")
    manual = (ROOT / "docs" / "openai-api.md").read_text()
    example = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1].replace("8000", str(server.port))
    printed = subprocess.check_output(
        [sys.executable, "-c", example], env=os.environ | {"CHATAPP_TOKEN": server.token}
    )
    assert printed == b"Let me check.\n\nIt is 699678."


def test_closing_a_stream_ends_the_models_request(server, model):
    model.reply("So far", gate := Gate())
    with server.ask("Hello.", stream=True) as chunks:
        next(chunks)
    assert gate.abandoned.wait(30)


def test_an_answer_that_a_restart_cuts_off_is_finished_in_its_conversation(server, model):
    model.reply("So far", Gate())
    model.reply("All of it.")
    chunks = server.ask("Hello.", stream=True)
    session = {"X-Session-Id": chunks.response.headers["X-Session-Id"]}
    server.stop()
    with pytest.raises(openai.APIError):
        list(chunks)
    server.start().ask("And?", extra_headers=session)
    assert heard(model.requests[-1]) == [("user", "Hello."), ("assistant", "All of it."), ("user", "And?")]
