"""With a pseudo-translation that puts each string in ⟦brackets⟧, whatever stands outside them was missed."""

import io
import json
import re
import shutil
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from django.core.management import CommandError, call_command
from django.test import Client, override_settings
from django.utils import timezone

from chatapp.knowledge import collections
from chatapp.models import Agent, User
from chatapp.models.transactions import borrow
from chatapp.settings import languages
from chatapp.web.live import LivePage
from tests.support import needs
from tests.support.model_server import NAME, Call, Think
from tests.web.pages import OURS, html_until, page_socket

ROOT = Path(__file__).parents[2]
HEBREW = {"Accept-Language": "he-IL,he;q=0.9,en;q=0.5"}
READ_ATTRIBUTES = ("aria-label", "title", "placeholder", "alt")
NAMES = {"chatapp", "JSON"}


def _in_brackets(entry):
    *_, last = re.findall(r'^msgid(?:_plural)? ((?:".*"\n)+)', entry, re.MULTILINE)
    text = "".join(map(json.loads, last.splitlines()))
    translation = json.dumps(f"⟦{text}⟧", ensure_ascii=False)
    return re.sub(r'^(msgstr\S*) ""$', lambda found: f"{found[1]} {translation}", entry, flags=re.MULTILINE)


@pytest.fixture(scope="module")
def catalogues(tmp_path_factory):
    if not shutil.which("xgettext"):
        needs.missing("GNU gettext is not installed.")
    data = tmp_path_factory.mktemp("data")
    with override_settings(DATA_DIR=data):
        call_command("translate", "he", stdout=io.StringIO())
        path = data / "locale/he/LC_MESSAGES/django.po"
        header, *entries = path.read_text("utf-8").split("\n\n")
        path.write_text("\n\n".join([header, *map(_in_brackets, entries)]), "utf-8")
        call_command("translate", "he", stdout=(report := io.StringIO()))
    assert "untranslated" not in report.getvalue()
    return data / "locale"


@pytest.fixture
def translated(catalogues, settings):
    settings.LOCALE_PATHS, settings.LANGUAGES = [catalogues], languages.offered(catalogues)


def english(html):
    """The words in Latin letters that a reader would see or hear outside brackets."""
    soup = BeautifulSoup(re.sub(r"(</?)template\b", r"\1div", html), "html.parser")
    for element in soup.select("code, kbd, [name=time_zone]"):
        element.clear()
    texts = [tag.get(name, "") for tag in soup.find_all() for name in READ_ATTRIBUTES]
    text = " ".join([soup.get_text(" "), *texts])
    while (less := re.sub("⟦[^⟦⟧]*⟧", " ", text)) != text:
        text = less
    return set(re.findall("[A-Za-z_]{2,}", text)) - NAMES


def test_with_no_catalogue_of_ours_djangos_own_are_not_used(client, db):
    page = client.post("/accounts/login/", {"login": "x", "password": "y"}, headers=HEBREW).text
    assert '<html lang="en" dir="ltr"' in page
    assert "are not correct" in page


def test_an_unknown_language_is_refused():
    for code in "xx", "de-../..":
        with pytest.raises(CommandError, match="knows no language"):
            call_command("translate", code)


async def test_the_main_pages_and_the_sockets_partials_are_translated(translated, served, api):
    await Agent.objects.aupdate(description="", examples=[], needs_approval=["echo"])
    served.reply(Think("א"), "ב", Call("calculate", expression="6*7"))
    served.reply("- [x] ג\n\n```\nד\n```")
    served.reply(Call("echo", value="ה"))
    client, connection = await page_socket(api.user, OURS | HEBREW)
    _, in_english = await page_socket(api.user)
    async with connection as socket, in_english as other:
        receipt = await socket.send("ו")
        await html_until(socket, 'data-run-status="completed"')
        await socket.send("ז", receipt)
        live = await html_until(socket, 'class="approval"')
        await other.ok("subscribe", conversation_id=receipt["conversation_id"], after=0)
        assert "⟦" not in await html_until(other, "needs your approval")
        assert (await socket.request("cancel", run_id=receipt["message_id"]))["message"].startswith("⟦")

    shelf = await borrow(collections.create, api.user.tenant_id, "7", owner=api.user)
    here = f"/c/{receipt['conversation_id']}/"
    paths = ["/", here, f"{here}clear/", f"{here}share/", "/documents/", f"/documents/{shelf.pk}/"]
    paths += ["/account/", "/account/usage/", "/account/data/", "/accounts/logout/", "/nowhere/"]
    paths.append(f"/c/{shelf.pk}/")
    pages = {path: (await borrow(client.get, path, headers=HEBREW)).text for path in paths}
    pages["sign-in"] = (await borrow(Client().get, "/accounts/login/", headers=HEBREW)).text
    assert '<html lang="he" dir="rtl"' in pages["/"]
    agents = [name async for name in Agent.objects.values_list("name", flat=True)]
    data = english(" ".join(["owner calculate expression echo value", NAME, *agents]))
    missed = {path: english(html) - data for path, html in (pages | {"socket": live}).items()}
    assert [f"{path}: {words}" for path, words in missed.items() if words] == []

    refusal = await borrow(client.get, f"/api/v1/conversations/{shelf.pk}", headers=HEBREW)
    assert "⟦" not in refusal.json()["error"]["message"]


async def test_a_socket_draws_in_its_users_time_zone(served, api, monkeypatch):
    await User.objects.aupdate(time_zone="Asia/Tokyo")
    zones, render = set(), LivePage._render

    def watched(*args, **context):
        zones.add(timezone.get_current_timezone_name())
        return render(*args, **context)

    monkeypatch.setattr(LivePage, "_render", watched)
    _, connection = await page_socket(api.user)
    async with connection as socket:
        await socket.send("Hello.")
        await html_until(socket, 'data-run-status="completed"')
    assert zones == {"Asia/Tokyo"}


def test_no_template_has_text_of_its_own():
    """Also those that the pages above do not draw. The API's reference and the console are in English."""
    code = re.compile(r"{% blocktranslate.*?endblocktranslate %}|{%.*?%}|{{.*?}}|{#.*?#}", re.DOTALL)
    folder = ROOT / "templates"
    paths = [
        p for p in folder.rglob("*.html") if p.relative_to(folder).parts[0] not in ("reference", "admin")
    ]
    sources = {path: code.sub(" ", path.read_text("utf-8")) for path in paths}
    missed = {path.name: english(re.sub(r'[\w-]+="[^"A-Z]*"', "", html)) for path, html in sources.items()}
    assert {name: words for name, words in missed.items() if words} == {}


def test_scripts_and_styles_take_their_words_from_the_page():
    static = ROOT / "static/chatapp"
    scripts = "".join(path.read_text("utf-8") for path in static.glob("js/*.js"))
    scripts = re.sub(r"(?m)^\s*(//|/\*\*).*", "", scripts)
    assert re.findall(r"""["`][A-Z][a-z]* [a-z$][^"`]*""", scripts) == []
    assert [
        path.name for path in static.glob("css/*") if re.search('content: "[A-Z]', path.read_text())
    ] == []
    asked = {
        name for call in re.findall(r"words\(([^,)]*)", scripts) for name in re.findall(r'"(\w+)"', call)
    }
    offered = re.findall(r"data-([\w-]+)=", (ROOT / "templates/words.html").read_text("utf-8"))
    assert asked == {re.sub("-(.)", lambda found: found[1].upper(), name) for name in offered}
