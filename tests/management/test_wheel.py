"""The wheel is all that an installation needs."""

import os
import subprocess
import sys
import urllib.request
import zipfile

from tests.support.server import ROOT, Installation


def test_the_wheel_serves_pages_and_static_files_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"chatapp"}

    run = "import chatapp; print(chatapp.__file__); from chatapp.management.cli import main; main()"
    program = [sys.executable, "-c", run]
    with Installation(
        tmp_path / "data", program=program, empty=True, PYTHONPATH=os.fspath(tmp_path / "site")
    ) as server:
        link = server.start().printed(r"http\S+/welcome/\S+")[0]
        assert server.output[0].startswith(os.fspath(tmp_path / "site"))
        browser = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        for url, expected in [
            (link, b'name="content"'),
            (f"{server.url}/admin/", b"/admin/chatapp/conversation/"),
            (f"{server.url}/static/chatapp/css/base.css", b"--accent"),
        ]:
            with browser.open(url) as response:
                assert expected in response.read()
