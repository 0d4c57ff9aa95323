"""`chatapp ask` in a process of its own, on pipes or on a pseudo-terminal."""

import os
import pty
import select
import subprocess
import sys

from tests.support.server import ROOT

ASK = [sys.executable, "-W", "error::ResourceWarning", str(ROOT / "manage.py"), "ask"]
# A session's leader that opens a terminal makes it its own, so that Ctrl+C and /dev/tty work.
_TAKE_THE_TERMINAL = "import os, sys; os.open(os.ttyname(2), os.O_RDWR); os.execv(sys.argv[1], sys.argv[1:])"


class Ask:
    def __init__(self, url, token, home):
        self.env = {"CHATAPP_URL": url, "CHATAPP_TOKEN": token, "HOME": str(home), "TERM": "xterm"}
        self.env |= {"CHATAPP_DATA_DIR": str(home / "data"), "LANG": "C.UTF-8"}
        self._started = []

    def __call__(self, *arguments, piped=b""):
        """Returns its exit status, standard output and standard error."""
        return self.finish(self.start(*arguments), piped)

    def start(self, *arguments, before=(), **streams):
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
        command = [*before, *ASK, *map(str, arguments)]
        self._started.append(subprocess.Popen(command, env=self.env, start_new_session=True, **streams))
        return self._started[-1]

    def finish(self, process, piped=b""):
        out, err = process.communicate(piped, timeout=60)
        return process.returncode, out.decode(), err.decode()

    def on_terminal(self, *arguments, **streams):
        near, far = pty.openpty()
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], far) | streams
        process = self.start(*arguments, before=[sys.executable, "-c", _TAKE_THE_TERMINAL], **streams)
        os.close(far)
        return Terminal(near, process)

    def close(self):
        for process in self._started:
            with process:
                process.kill()


class Terminal:
    def __init__(self, descriptor, process):
        self.process = process
        self._descriptor = descriptor
        self._shown = b""
        self._passed = 0

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        os.close(self._descriptor)

    @property
    def shown(self):
        return self._shown.decode().replace("\r", "")

    def type(self, keys):
        os.write(self._descriptor, keys.encode())

    def shows(self, text):
        """Wait until it comes, after what was last waited for."""
        while (found := self._shown.find(text.encode(), self._passed)) < 0:
            assert self._read(), f"It ended without {text!r}:\n{self.shown}"
        self._passed = found + len(text.encode())

    def exit_status(self):
        while self._read():
            pass
        return self.process.wait(30)

    def _read(self):
        assert select.select([self._descriptor], [], [], 30)[0], f"Nothing more came after:\n{self.shown}"
        try:
            data = os.read(self._descriptor, 2**16)
        except OSError:  # The other end is closed.
            return False
        self._shown += data
        return bool(data)
