import asyncio
import shutil
import subprocess
import sys
from contextlib import closing
from operator import mul

import psutil
import pytest

from chatapp.core.http import close_sessions
from chatapp.providers.builtin.sources import default_cache
from chatapp.providers.embeddings import CannotEmbed, LocalEmbedder, RemoteEmbedder, local
from chatapp.providers.embeddings.sources import DEFAULT, source_for
from chatapp.providers.openai import Endpoint
from tests.support.indexed import ScriptedEmbeddings
from tests.support.needs import missing


@pytest.fixture
async def scripted():
    with closing(ScriptedEmbeddings()) as embeddings:
        yield embeddings
        await close_sessions()


@pytest.fixture(autouse=True)
def soon_idle(monkeypatch):
    monkeypatch.setattr(local, "IDLE_SECONDS", 1)


@pytest.fixture(scope="module")
def minilm():
    """The real model, fetched once into the user's cache folder."""
    source = source_for(DEFAULT, default_cache())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(local, "IDLE_SECONDS", 0.01)
        try:
            asyncio.run(LocalEmbedder(source).embed(["Hello"]))
        except CannotEmbed as error:
            missing(f"{DEFAULT} is not available. {error}")
    return source


def remote(scripted):
    return RemoteEmbedder(Endpoint(scripted.url, allow_private=True), "meanings")


def reply(*vectors):
    return 200, {"data": [{"embedding": vector} for vector in vectors]}


async def test_an_endpoints_vectors_come_in_order_and_with_length_one(scripted):
    scripted.embed = lambda text: [0, 5] if text == "a" else [-2, 0]
    assert [list(vector) for vector in await remote(scripted).embed(["a", "b"])] == [[0, 1], [-1, 0]]
    assert scripted.requests == [{"model": "meanings", "input": ["a", "b"]}]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, "<html>"), "not a list of embeddings"),
        ((200, "[" * 100_000), "not a list of embeddings"),
        ((200, " " * 2**21), "larger than 1 MiB"),
        ((302, ""), "redirects are not followed"),
        (reply([1], None), "not a list of embeddings"),
        (reply([1]), "1 vectors for 2 texts"),
        (reply([1], [1, 2]), "one size"),
        (reply([], []), "one size"),
        (reply([1], [float("nan")]), "not finite"),
    ],
    ids=range(9),
)
async def test_a_bad_answer_is_refused_with_its_cause(scripted, answer, cause):
    scripted.respond = lambda body: answer
    with pytest.raises(CannotEmbed, match=cause):
        await remote(scripted).embed(["a", "b"])


async def test_the_real_model_knows_a_paraphrase_offline_and_leaves_when_idle(minilm, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    embedder = LocalEmbedder(minilm)
    texts = ["How much vacation do I get?", "Staff have 30 days of paid holiday.", "Reset the router. " * 500]
    question, answer, other = await embedder.embed(texts)
    assert len(question) == 384
    assert sum(map(mul, question, answer)) > 0.4 > 0.2 > sum(map(mul, question, other))

    child = embedder._child
    child.kill()
    child.wait()
    assert await embedder.embed(texts[:1]) == [question]
    await asyncio.to_thread(embedder._child.wait, 30)


def test_the_child_ends_with_a_server_that_is_killed(minilm):
    script = """
import asyncio, sys
from chatapp.providers.builtin.sources import default_cache
from chatapp.providers.embeddings import LocalEmbedder, sources
asyncio.run(LocalEmbedder(sources.source_for(sources.DEFAULT, default_cache())).embed(["Hello"]))
print({"numpy", "onnxruntime"} & set(sys.modules), flush=True)
input()
"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as server:
        assert server.stdout.readline() == "set()\n"
        assert len(psutil.Process(server.pid).children()) == 1
        server.kill()
        server.stderr.read()  # The child shares this pipe, which so ends only with it.


async def test_a_folder_serves_and_other_weights_in_it_are_another_model(minilm, tmp_path):
    shutil.copytree(minilm.folder, tmp_path / "model")
    before = source_for(str(tmp_path / "model"), tmp_path)
    assert len((await LocalEmbedder(before).embed(["Hello"]))[0]) == 384
    (tmp_path / "model/onnx/model_quantized.onnx").write_text("damaged")
    after = source_for(str(tmp_path / "model"), tmp_path)
    assert after.identity != before.identity
    with pytest.raises(CannotEmbed, match="files are damaged"):
        await LocalEmbedder(after).embed(["Hello"])


async def test_a_model_that_cannot_be_had_says_why(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(CannotEmbed, match="has not been downloaded"):
        await LocalEmbedder(source_for(DEFAULT, tmp_path)).embed(["Hello"])
    with pytest.raises(CannotEmbed, match=r"must hold tokenizer\.json"):
        source_for(str(tmp_path), tmp_path)
    with pytest.raises(CannotEmbed, match="neither a folder nor"):
        source_for("/no/such/folder", tmp_path)
