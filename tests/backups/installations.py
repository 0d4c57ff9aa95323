"""Installations with something to lose, and ways to look into them."""

import json
import re
import sys
from pathlib import Path

import httpx2

from tests.support.server import PASSWORD, ROOT

FROZEN = Path(__file__).with_name("frozen-at-0005.zip")
"""Never make it anew: it stands for the backups that operators hold."""

_ROWS = """
import json
from django.apps import apps
rows = {
    model._meta.db_table: sorted(
        json.dumps(row, default=str, sort_keys=True) for row in model._base_manager.values_list()
    )
    for model in apps.get_models(include_auto_created=True)
    if model.__name__ != "KeyMark"
}
print(json.dumps(rows))"""


def shell(installation, code):
    return installation.run("shell", "-v0", "-c", code).stdout.strip()


def rows_of(installation):
    """Every row of every model, as the product reads it."""
    return json.loads(shell(installation, _ROWS))


def folder_of(installation):
    return Path(installation.env["CHATAPP_DATA_DIR"])


def files_of(installation):
    """All of the data folder but locks and the database."""
    root = folder_of(installation)
    paths = [path for path in root.rglob("*") if path.is_file()]
    return {
        str(path.relative_to(root)): path.read_bytes()
        for path in paths
        if not re.search(r"\.lock$|^chatapp\.sqlite3", path.name)
    }


def patched(code):
    """A `program` that is chatapp, after `code`."""
    setup = (
        "import os; os.environ['DJANGO_SETTINGS_MODULE'] = 'chatapp.settings'\nimport django; django.setup()"
    )
    run = "from chatapp.management.cli import main; main()"
    return [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{setup}\n{code}\n{run}"]


def refusal(installation, *arguments, **options):
    result = installation.run(*arguments, check=False, **options)
    assert result.returncode, result.stdout
    assert "Traceback" not in result.stderr, result.stderr
    return result.stderr


def rest(server, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx2.Client(base_url=f"{server.url}/api/v1/", headers=headers, timeout=60, trust_env=False)


def sign_in(server, name):
    """Returns the session's cookie."""
    with httpx2.Client(base_url=server.url, timeout=60, trust_env=False) as browser:
        browser.get("/accounts/login/")
        form = {"login": name, "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        assert browser.post("/accounts/login/", data=form).status_code == 302
        return browser.cookies["sessionid"]


def is_signed_in(server, session):
    page = httpx2.get(f"{server.url}/", cookies={"sessionid": session}, timeout=60, trust_env=False)
    return page.status_code == 200
