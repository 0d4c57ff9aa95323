"""`bin/cluster`, less its setting up."""

import os
import re
import signal
import subprocess
import sys
import urllib.request
from http.cookiejar import CookieJar

import psutil
import pytest

from launcher import cluster
from launcher.process import Process
from tests.support import needs
from tests.support.server import variables_for

pytestmark = pytest.mark.timeout(300)

LAUNCHER = [sys.executable, "-m", "launcher"]


def run(*arguments, env):
    return subprocess.run([*LAUNCHER, *arguments], env=env, cwd=cluster.ROOT, capture_output=True, text=True)


def test_a_newcomer_signs_in_chats_kills_a_process_and_leaves_nothing_running(tmp_path, model):
    if advice := cluster.missing():
        needs.missing(" ".join(advice))
    env = cluster.environment(variables_for(model) | {"CHATAPP_DATA_DIR": str(tmp_path)})
    command, log = [*LAUNCHER, "--port", "0"], tmp_path / "log"
    launcher = Process("launcher", command, log=log, ready="worker2 +pid", env=env, cwd=cluster.ROOT)
    launcher.stop_signal = signal.SIGINT
    try:
        launcher.start()
        first, second = launcher.printed(r"serving (\S+)/ and (\S+)/\. ").groups()
        assert str(tmp_path / "cluster") in launcher.output
        browser = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(CookieJar())
        )
        browser.open(launcher.printed(rf"{first}/welcome/\S+")[0]).close()
        with browser.open(second) as page:
            assert b"<textarea" in page.read(), "signed in on both"

        token = run("addtoken", "admin", env=env).stdout.strip()
        asked = run("ask", "--url", second, f"--token={token}", "Hello?", env=env)
        assert asked.stdout.strip() == "OK.", asked.stderr
        assert "already running" in run(env=env).stderr

        os.kill(int(launcher.printed(r"redis +pid (\d+)")[1]), signal.SIGKILL)
        launcher.printed("Started again: redis")
        family = psutil.Process(launcher.pid).children(recursive=True)
    finally:
        launcher.stop()
    assert launcher.wait_until_ended() == 0
    assert psutil.wait_procs(family, timeout=30)[1] == []
    assert "Traceback" not in launcher.output
    assert "No cluster is running" in run("addtoken", "admin", env=env).stderr


def test_it_says_what_to_install(tmp_path):
    result = run("--folder", tmp_path, env=cluster.environment({"PATH": str(tmp_path)}))
    assert result.returncode == 1
    assert re.search("Redis is not installed.*apt install redis-server", result.stderr)
