"""`chatapp doctor`, as a process."""

import re
import socket
import sqlite3
from contextlib import closing

import pytest

from tests.support.model_server import Gate, Refuse
from tests.support.server import DATABASE, Installation

SECRET = "sesame-0123456789"


def examine(installation, *options):
    """The exit status, and each finding as one line."""
    result = installation.run("doctor", *options, check=False)
    assert result.stderr == ""
    assert SECRET not in result.stdout
    assert "broke off" not in result.stdout
    return result.returncode, re.sub(" +", " ", re.sub(r"\n +", " ", result.stdout))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def refusing():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_sound_installation_passes_and_is_left_as_it_was(install, model):
    installation = install(model)
    installation.add_user("owner")
    (installation.cwd / "data/uploads").mkdir(exist_ok=True)
    before = contents(installation.cwd)
    status, report = examine(installation, "--timeout", 90)
    assert status == 0, report
    assert {"settings", "database", "model", "uploads"} <= set(re.findall(r"^ok (\w+)", report, re.MULTILINE))
    assert len(model.requests) == 1
    assert contents(installation.cwd) == before


def test_before_the_first_start_it_makes_and_downloads_nothing(tmp_path):
    variables = {"CHATAPP_LOCAL_MODEL": "", "CHATAPP_EMBEDDING_MODEL": "", "HF_HUB_OFFLINE": "1"}
    homes = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HOME": str(tmp_path)}
    installation = Installation(tmp_path / "data", empty=True, **variables, **homes)
    status, report = examine(installation, "--strict", "--timeout", 90)
    assert status == 1
    assert "Failures: 0." in report
    assert re.search(r"warn model .* not downloaded yet\. To mend: ", report)
    assert list(tmp_path.iterdir()) == []


def test_every_bad_setting_is_named_and_the_rest_is_still_checked(tmp_path, model):
    installation = Installation(
        tmp_path / "data",
        model,
        CHATAPP_DATABASE_URL=f"mysql://chat:{SECRET}@127.0.0.1/chat",
        CHATAPP_REDIS_URL="redis://127.0.0.1:1",
        CHATAPP_LOG_LEVEL="loud",
        CHATAPP_METRIC_TOKEN=SECRET,
        CHATAPP_TOOL_MODULES="no_such_module",
    )
    status, report = examine(installation, "--timeout", 90)
    assert status == 1
    named = re.findall(r"FAIL settings (\w+)", report)
    assert named == ["CHATAPP_DATABASE_URL", "CHATAPP_LOG_LEVEL", "CHATAPP_TOOL_MODULES"]
    assert "Did you mean CHATAPP_METRICS_TOKEN?" in report
    assert "skip database" in report
    assert "ok model" in report


def test_everything_that_is_down_is_named_with_its_remedy(tmp_path, model, refusing):
    model.reply(Refuse(401, f"Bad key {SECRET}"))
    installation = Installation(
        tmp_path / "data",
        model,
        CHATAPP_MODEL_API_KEY=SECRET,
        CHATAPP_DATABASE_URL=f"postgresql://chat:{SECRET}@127.0.0.1:{refusing}/chat",
        CHATAPP_REDIS_URL=f"redis://:{SECRET}@127.0.0.1:{refusing}",
        CHATAPP_EMBEDDING_BASE_URL=f"http://127.0.0.1:{refusing}/v1?key={SECRET}",
        CHATAPP_EMBEDDING_MODEL="embedder",
        OTEL_EXPORTER_OTLP_ENDPOINT=f"http://me:{SECRET}@127.0.0.1:{refusing}",
    )
    status, report = examine(installation, "--timeout", 90)
    assert status == 1
    assert re.findall(r"FAIL (\w+) .* To mend: ", report) == ["database", "redis", "model", "embeddings"]
    assert "warn traces" in report
    assert "skip workers" in report


def test_an_unknown_option_in_an_address_is_named(tmp_path, model, refusing):
    address = f"://:{SECRET}@127.0.0.1:{refusing}/0?bogus=1"
    variables = {"CHATAPP_DATABASE_URL": f"postgresql{address}", "CHATAPP_REDIS_URL": f"redis{address}"}
    _, report = examine(Installation(tmp_path / "data", model, **variables), "--timeout", 90)
    assert re.findall(r"FAIL (\w+) .*bogus.* remove that option", report) == ["database", "redis"]


def test_a_model_that_hangs_does_not_hang_it(tmp_path, model):
    model.reply(Gate())
    status, report = examine(Installation(tmp_path / "data", model), "--timeout", 1)
    assert status == 1
    assert "FAIL model No answer came within 1 s." in report


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        ("DELETE FROM django_migrations WHERE app = 'sessions'", "warn database Migrations to apply: 1."),
        (
            "INSERT INTO django_migrations (app, name, applied) VALUES ('chatapp', '9999_x', '2030-01-01')",
            "FAIL database The database is newer",
        ),
    ],
)
def test_a_database_of_another_version_is_not_migrated(tmp_path, model, change, finding):
    installation = Installation(tmp_path / "data", model)
    with closing(sqlite3.connect(tmp_path / "data" / DATABASE)) as database, database:
        database.execute(change)
    before = contents(tmp_path)
    assert finding in examine(installation, "--timeout", 90)[1]
    assert contents(tmp_path) == before


def test_damaged_files_are_named(tmp_path):
    (weights := tmp_path / "model.gguf").write_text("no model")
    installation = Installation(tmp_path / "data", CHATAPP_LOCAL_MODEL=str(weights))
    (tmp_path / "data" / DATABASE).write_text("no database" * 1000)
    (tmp_path / "data/secret.key").touch()
    (tmp_path / "data/uploads").touch()
    report = examine(installation, "--timeout", 90)[1]
    assert re.findall(r"FAIL (\w+)", report) == ["settings", "database", "model", "uploads"]


def test_a_data_folder_that_cannot_be_made(tmp_path, model):
    installation = Installation(tmp_path / "data", model, empty=True)
    (tmp_path / "data").touch()
    assert "FAIL disk The data folder cannot be written" in examine(installation, "--timeout", 90)[1]
