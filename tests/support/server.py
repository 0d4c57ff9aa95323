"""A real `chatapp serve`, in a process of its own."""

import json
import queue
import re
import subprocess
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path

from launcher.cluster import environment
from tests.support.model_server import NAME

ROOT = Path(__file__).parent.parent.parent
DATABASE = "chatapp.sqlite3"
PASSWORD = "correct horse battery"
_TOGETHER = """
import json, sys
sys.path.insert(0, {root!r})
from chatapp.management.cli import main
for sys.argv[1:] in json.loads(sys.argv[1]):
    main()
"""


def variables_for(model):
    """No model is fetched, and none but the scripted one is asked."""
    endpoint = {"CHATAPP_MODEL_BASE_URL": model.url, "CHATAPP_MODEL": NAME} if model else {}
    off = {"CHATAPP_LOCAL_MODEL": "off", "CHATAPP_EMBEDDING_MODEL": "off", "CHATAPP_PLAIN_TITLES": "true"}
    return off | endpoint


def user_commands(name, *options, agents=None):
    """The last of them prints an API token."""
    loading = [["loadagents", agents]] if agents else []
    return [["adduser", name, "--password", PASSWORD, *options], *loading, ["addtoken", name]]


def run_together(env, commands, cwd=None):
    """In one process, which starts more slowly than most commands run. Returns what they print."""
    program = [sys.executable, "-c", _TOGETHER.format(root=str(ROOT)), json.dumps(commands, default=str)]
    result = subprocess.run(
        program, env=env, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=90
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@cache
def _migrated():
    """Migrating takes seconds, so it is done once."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "data"
        Installation(folder, empty=True).run("migrate")
        return (folder / DATABASE).read_bytes()


class Installation:
    """A data folder, its commands and at most one server. Unless `empty`, its SQLite is already migrated."""

    def __init__(self, folder, model=None, *, program=None, empty=False, **variables):
        if not empty and "CHATAPP_DATABASE_URL" not in variables and not folder.exists():
            folder.mkdir(mode=0o700, parents=True)
            (folder / DATABASE).write_bytes(_migrated())
        self.env = environment({"CHATAPP_DATA_DIR": str(folder)} | variables_for(model) | variables)
        self.program = program or [sys.executable, str(ROOT / "manage.py")]
        self.cwd = folder.parent
        self.process = None
        self.port = 0
        self.output = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.process:
            self.kill()
        print("".join(self.output))  # Shown if the test fails.

    def run(self, *arguments, check=True, timeout=90, program=None):
        result = subprocess.run(
            [*(program or self.program), *map(str, arguments)],
            env=self.env,
            cwd=self.cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert result.returncode == 0 or not check, result.stderr
        return result

    def add_user(self, name, *options, agents=None):
        """Returns an API token."""
        return self.run_together(*user_commands(name, *options, agents=agents)).split()[-1]

    def run_together(self, *commands):
        return run_together(self.env, commands, self.cwd)

    def start(self):
        """A restart keeps the port, so that open pages find their way back."""
        self.process = subprocess.Popen(
            [*self.program, "serve", "--port", str(self.port)],
            env=self.env,
            cwd=self.cwd,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._lines = queue.Queue()
        self._reader = threading.Thread(target=self._read, args=[self.process, self._lines], daemon=True)
        self._reader.start()
        self.url = self.printed(r"serving (http\S+)/")[1]
        self.port = int(self.url.rpartition(":")[2])
        return self

    def printed(self, pattern, timeout=90):
        """Wait for a later line of the server's output that matches."""
        while (line := self._lines.get(timeout=timeout)) is not None:
            if match := re.search(pattern, line):
                return match
        raise AssertionError(f"The server ended without printing {pattern!r}:\n{''.join(self.output)}")

    def kill(self):
        self.process.kill()
        return self._wait()

    def stop(self):
        self.process.terminate()
        return self._wait()

    def _wait(self):
        process, self.process = self.process, None
        status = process.wait(30)
        self._reader.join(10)
        return status

    def _read(self, process, lines):
        with process.stdout:
            for line in process.stdout:
                self.output.append(line)
                lines.put(line)
        lines.put(None)
