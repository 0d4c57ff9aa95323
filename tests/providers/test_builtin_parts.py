"""The parts of the built-in model that need no child process."""

import os
import shutil
import signal
from types import SimpleNamespace

import huggingface_hub.constants
import pytest

from chatapp.engine.model import Parameters
from chatapp.providers.builtin.child import cores, hub
from chatapp.providers.builtin.child.files import obtain
from chatapp.providers.builtin.diagnosis import explain_exit
from chatapp.providers.builtin.profiles import profile_for
from chatapp.providers.builtin.sources import PREFERRED, sources_for
from chatapp.providers.builtin.status import CannotRun
from tests.support.builtin_model import FakeHub, write_tiny_model

CONTENT = bytes(range(256)) * 100


@pytest.fixture
def remote(monkeypatch):
    server = FakeHub()
    server.repos["org/model"] = {"model.gguf": CONTENT}
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", server.url)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    yield server
    server.close()


@pytest.fixture
def fetch(tmp_path):
    def fetch(choice="org/model"):
        [source] = sources_for(str(choice), tmp_path / "cache")
        obtain(source, lambda progress: None)
        return (tmp_path / source.path).read_bytes()

    return fetch


def test_naming_qwen_uses_the_same_file_as_the_default(tmp_path):
    assert sources_for(PREFERRED, tmp_path) == sources_for("", tmp_path)[:1]


@pytest.mark.parametrize("choice", ["qwen", "/no/such.gguf", "models/typo.gguf", "../..x/y", "a/b:c.bin"])
def test_a_choice_that_names_nothing_is_refused(choice, tmp_path):
    with pytest.raises(CannotRun, match="not a file, a folder or a Hugging Face name"):
        sources_for(choice, tmp_path)


def test_a_file_name_cannot_lead_out_of_the_cache(tmp_path):
    [source] = sources_for("a/b:../../c.gguf", tmp_path)
    assert (tmp_path / source.path).resolve().parent == tmp_path / "a--b"


@pytest.mark.parametrize(("files", "problem"), [([], "neither"), (["a.gguf", "b.gguf"], "several")])
def test_a_folder_must_hold_one_model(files, problem, tmp_path):
    for name in files:
        (tmp_path / name).touch()
    with pytest.raises(CannotRun, match=problem):
        sources_for(str(tmp_path), tmp_path)


def test_changed_weights_are_converted_again(fetch, tmp_path):
    before = fetch(write_tiny_model(tmp_path / "model", says="a"))
    os.utime(write_tiny_model(tmp_path / "model", says="b") / "model.safetensors", (1, 1))
    assert fetch(tmp_path / "model") != before


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_truncated_model_is_refused_and_leaves_nothing(file, fetch, tmp_path):
    folder = write_tiny_model(tmp_path / "model")
    (folder / file).write_bytes((folder / file).read_bytes()[:-8])
    with pytest.raises(CannotRun, match="incomplete or damaged"):
        fetch(folder)
    assert not list(tmp_path.rglob("*.gguf"))


def test_another_family_is_refused_before_its_weights_are_downloaded(remote, fetch, tmp_path):
    remote.publish("org/model", write_tiny_model(tmp_path / "model", model_type="gemma"))
    with pytest.raises(CannotRun, match="Only SmolLM2"):
        fetch()
    assert not remote.downloads("model.safetensors")


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        (["m-f16.gguf", "m-Q8_0.gguf", "m-Q4_K_M.gguf"], "m-Q4_K_M.gguf"),
        (["m-f16.gguf", "mmproj-Q8_0.gguf", "m-Q8_0-00001-of-00002.gguf"], "m-f16.gguf"),
        (["README.md", "model.safetensors"], "model.safetensors"),
    ],
)
def test_a_repositorys_usual_file_is_chosen(files, chosen, remote):
    remote.repos["org/model"] = dict.fromkeys(files, b"")
    assert hub.choose_file("org/model") == chosen


def test_an_unclear_repository_asks_for_a_file(remote, fetch):
    remote.repos["org/model"] = {"a.gguf": b"A", "b.gguf": b"B"}
    with pytest.raises(CannotRun, match=r"org/model:a\.gguf"):
        fetch()
    assert fetch("org/model:b.gguf") == b"B"


def test_a_connection_that_keeps_breaking_is_taken_up_where_it_broke(remote, fetch):
    remote.bytes_per_response = 10_000
    assert fetch() == CONTENT
    assert [each["Range"] for each in remote.downloads(".gguf")] == [None, "bytes=10000-", "bytes=20000-"]


def test_a_hub_that_cannot_resume_is_read_from_the_start(remote, fetch):
    remote.bytes_per_response, remote.honours_ranges = 10_000, False
    with pytest.raises(CannotRun, match="download failed"):
        fetch()
    remote.bytes_per_response = None
    assert fetch() == CONTENT


def test_a_stalled_download_is_given_up_however_long_the_hubs_own_timeout(remote, fetch, monkeypatch):
    remote.bytes_per_response, remote.stalls = 0, True
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DOWNLOAD_TIMEOUT", 10**9)
    monkeypatch.setattr(hub, "MAX_SILENCE_SECONDS", 0.2)
    with pytest.raises(CannotRun, match="timed out"):
        fetch()


def test_a_download_that_fails_its_checksum_is_thrown_away(remote, fetch):
    remote.corrupts = True
    with pytest.raises(CannotRun, match="arrived damaged"):
        fetch()
    remote.corrupts = False
    assert fetch() == CONTENT


def test_a_download_that_cannot_fit_is_not_begun(remote, fetch, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=100))
    with pytest.raises(CannotRun, match="is full"):
        fetch()
    assert not remote.downloads(".gguf")


@pytest.mark.parametrize(
    ("code", "line", "advice"),
    [
        (1, "ImportError: libgomp.so.1: cannot open shared object file", "Install libgomp1"),
        (-signal.SIGILL, "", "AVX2"),
        (-signal.SIGKILL, "", "lack of memory"),
        (1, "error loading model: unable to allocate CPU buffer", "not enough memory"),
        (3, "Something new", "status 3. The last line of its log is: Something new"),
    ],
)
def test_the_end_of_the_process_is_explained(code, line, advice):
    assert advice in explain_exit(code, [line], "model.gguf")


def test_an_agents_own_parameters_win():
    given = Parameters(temperature=0, max_tokens=5000, extra={"top_k": 1})
    assert profile_for("Qwen3-1.7B").fill(given) == Parameters(
        0, 5000, {"top_p": 0.8, "top_k": 1, "min_p": 0}
    )


@pytest.mark.parametrize(
    ("files", "threads"),
    [
        ({}, 4),
        ({"sys/fs/cgroup/cpu.max": "max 100000"}, 4),
        ({"sys/fs/cgroup/cpu.max": "50000 100000"}, 1),
        ({"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/cpu.max": "250000 100000"}, 2),
        ({"sys/fs/cgroup/cpu/cpu.cfs_quota_us": "300", "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100"}, 3),
        ({f"sys/devices/system/cpu/cpu{n}/topology/thread_siblings_list": f"{n % 2}" for n in range(4)}, 2),
    ],
)
def test_threads_fit_the_physical_cores_and_the_quota(files, threads, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0, 1, 2, 3}, raising=False)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cores.usable_cores(tmp_path) == threads
