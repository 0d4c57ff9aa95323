"""A chatapp in a scratch folder, with one user and a mock model, set up by its own commands."""

import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import mock_model
from benchmarks.failure import Failure
from benchmarks.processes import ROOT, Server, serving
from launcher.cluster import environment
from launcher.postgres import scratch_database

USER = "benchmark"
TEAM = "benchmark-team"
_SERVE = ("manage.py", "serve", "--port", "0")


@dataclass(frozen=True)
class Installation:
    env: Mapping[str, str]
    model_url: str
    password: str
    token: str

    def serve(self) -> AbstractContextManager[Server]:
        endpoint = {"CHATAPP_MODEL_BASE_URL": self.model_url, "CHATAPP_MODEL": mock_model.NAME}
        return serving(*_SERVE, env={**self.env, **endpoint})

    def serve_built_in(self, model_path: str) -> AbstractContextManager[Server]:
        return serving(*_SERVE, env={**self.env, "CHATAPP_LOCAL_MODEL": model_path})

    def serve_bare_relay(self) -> AbstractContextManager[Server]:
        return serving("-m", "benchmarks.bare_relay", self.model_url)

    def run_module(self, name: str, *arguments: str) -> str:
        """Returns what it prints."""
        return _run(self.env, name, "-m", name, *arguments)


@contextmanager
def installed(database_url: str | None) -> Iterator[Installation]:
    with ExitStack() as stack:
        env = environment({})
        env["CHATAPP_DATA_DIR"] = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="chatapp-benchmark-")
        )
        env["CHATAPP_PLAIN_TITLES"] = "true"  # The mock model would give a whole answer for a title.
        if database_url:
            env["CHATAPP_DATABASE_URL"] = stack.enter_context(scratch_database(database_url))
        password = secrets.token_hex()
        _manage(env, "adduser", USER, "--superuser", "--password", password)
        token = _manage(env, "addtoken", USER)
        agents = Path(env["CHATAPP_DATA_DIR"], "agents.yaml")
        agents.write_text(f"name: {TEAM}\nkind: team\nmembers: [assistant]\n")
        _manage(env, "loadagents", str(agents))
        model = stack.enter_context(serving("-m", "benchmarks.mock_model"))
        yield Installation(env, f"{model.url}/v1", password, token)


def _manage(env: Mapping[str, str], command: str, *arguments: str) -> str:
    return _run(env, command, "manage.py", command, *arguments)


def _run(env: Mapping[str, str], name: str, *arguments: str) -> str:
    result = subprocess.run([sys.executable, *arguments], cwd=ROOT, env=env, capture_output=True, text=True)
    if result.returncode:
        raise Failure(f"{name}: {result.stderr}")
    return result.stdout.strip()
