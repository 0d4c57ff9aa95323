import re
from html import unescape
from uuid import uuid4

import pytest
from django.contrib.staticfiles import finders
from django.test import Client

from chatapp import service
from chatapp.conversations import actions as conversations
from chatapp.conversations import queries
from chatapp.models import Agent, Conversation, Message
from chatapp.providers.builtin import Status
from chatapp.rendering import turns
from chatapp.runs import actions

HTMX = {"HX-Request": "true"}
HOSTILE = '<img src=x onerror=alert(1) hx-get="/x">'
OF_A_CONVERSATION = [
    ("get", "/c/{}/"),
    ("post", "/c/{}/"),
    ("get", "/c/{}/older/"),
    ("get", "/partials/model/?conversation={}"),
    *((method, f"/c/{{}}/{name}/") for name in ("clear", "trusted") for method in ("get", "post")),
]


@pytest.fixture
def browser(client, owner, endpoint):
    client.force_login(owner)
    return client


def chat(user, *contents):
    conversation = conversations.create(user, conversations.Changes())
    for content in contents:
        actions.cancel(
            user,
            actions.send(user, actions.Question(content=content, conversation_id=conversation.id)).run_id,
        )
    return conversation.id


@pytest.mark.parametrize(
    ("method", "path"),
    [*OF_A_CONVERSATION, ("post", "/"), ("get", "/accounts/password/")]
    + [("get", f"/partials/{name}/") for name in ("empty", "model")],
)
def test_a_stranger_is_sent_to_sign_in(client, owner, method, path):
    response = getattr(client, method)(path.format(chat(owner, "Secret")))
    assert response.url.startswith("/accounts/login/?next=")


@pytest.mark.parametrize(("method", "path"), OF_A_CONVERSATION)
def test_anothers_conversation_is_not_found(client, owner, teammate, outsider, method, path):
    conversation_id = chat(owner, "Secret")
    before = Conversation.objects.values().get()
    for other in (teammate, outsider):
        client.force_login(other)
        for wanted in (conversation_id, uuid4()):
            assert (
                getattr(client, method)(
                    path.format(wanted), {"content": "x", "title": "x"} if method == "post" else None
                ).status_code
                == 404
            )
        assert "Secret" not in client.get("/").text + client.get("/sidebar/shelves/recent/").text
    assert Conversation.objects.values().get() == before


@pytest.mark.parametrize("path", [path for method, path in OF_A_CONVERSATION if method == "post"])
def test_a_change_needs_the_csrf_token(owner, path):
    forger = Client(enforce_csrf_checks=True)
    forger.force_login(owner)
    assert forger.post(path.format(chat(owner, "Hi")), {"content": "x", "title": "x"}).status_code == 403


def test_the_page_has_a_strict_policy_and_needs_no_exception_to_it(browser, owner):
    response = browser.get(f"/c/{chat(owner, 'Hi')}/")
    policy = response["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert not re.search(r"<script(?![^>]* src=)|<style| style=| on\w+=", response.text)


def test_every_file_that_the_page_names_is_shipped(browser):
    fonts = re.findall(r'url\("\.\./\.\./(.+?)"\)', browser.get("/static/chatapp/css/base.css").text)
    named = re.findall(r'"/static/([^"#]+)', browser.get("/").text)
    assert fonts
    assert [name for name in fonts + named if not finders.find(name)] == []


def test_what_people_wrote_stays_text(browser, owner):
    conversation_id = chat(owner, HOSTILE)
    Agent.objects.update(description=HOSTILE, examples=[HOSTILE])
    for path in ["/", *(path for method, path in OF_A_CONVERSATION if method == "get")]:
        assert "<img src=x" not in browser.get(path.format(conversation_id)).text
    assert "&lt;img src=x" in browser.get(f"/c/{conversation_id}/").text


def test_the_form_works_without_scripts_and_keeps_what_it_refuses(browser):
    page = browser.post("/", {"content": "One\r\ntwo", "agent": "assistant"}, follow=True)
    assert 'data-role="user"' in page.text
    assert Message.objects.get().content == "One\ntwo"
    refused = browser.post("/", {"content": "x" * 1_000_001})
    assert (refused.status_code, "x" * 1_000_001 in refused.text) == (413, True)


def test_history_and_the_sidebar_come_a_page_at_a_time(browser, owner, monkeypatch):
    monkeypatch.setattr(turns, "TURNS_AT_ONCE", 2)
    conversation_id = chat(owner, "first", "second", "third")
    for _ in range(queries.PAGE):
        chat(owner)
    page = browser.get(f"/c/{conversation_id}/").text
    assert re.findall(r'dir="auto">(\w+)</article>', page) == ["second", "third"]
    older = browser.get(re.search(r'id="older".*?hx-get="(.+?)"', page)[1]).text
    assert re.findall(r'dir="auto">(\w+)</article>', older) == ["first"]
    assert 'id="older"' not in older
    assert (
        f"listed-{conversation_id}"
        in browser.get(re.search(r'"(/sidebar/shelves/recent/.+?)"', page)[1]).text
    )


@pytest.mark.parametrize(
    ("status", "expected", "polls"),
    [
        (Status("downloading", "Tiny", 5_000_000, 20_000_000), "Downloading Tiny: 5 of 20 MB", True),
        (Status("ready", "Tiny"), "A larger one is a setting away", False),
        (Status("failed", reason="No network."), "No network.", True),
    ],
)
def test_the_page_says_how_the_built_in_model_is(
    client, owner, outsider, monkeypatch, settings, status, expected, polls
):
    settings.LOCAL_MODEL = ""
    monkeypatch.setattr(service, "builtin_status", lambda: status)
    client.force_login(owner)
    page = client.get("/partials/model/").text
    assert (expected in page, "every" in page, "/admin/" in page) == (True, polls, False)
    client.force_login(outsider)
    assert ("/admin/chatapp/provider/add/" in client.get("/").text) == (status.state != "downloading")


def test_the_models_banner_is_sent_again_only_when_it_has_changed(client, owner, monkeypatch, settings):
    settings.LOCAL_MODEL = ""
    monkeypatch.setattr(service, "builtin_status", lambda: Status("failed", reason="No network."))
    client.force_login(owner)
    page = client.get("/").text
    assert "Try again" in page
    poll = unescape(re.search(r'id="model"[^>]* hx-get="(.+?)"', page)[1]) + "&agent=assistant"
    assert client.get(poll).status_code == 204
    monkeypatch.setattr(service, "builtin_status", lambda: Status("failed", reason="No room."))
    assert "No room." in client.get(poll).text


def test_a_model_that_is_off_cannot_be_tried_again(client, owner):
    client.force_login(owner)
    page = client.get("/").text
    assert "the built-in one is off" in page
    assert "Try again" not in page


def test_an_agent_that_lacks_something_says_what_and_only_staff_get_a_link(browser, outsider):
    for path in ("/", "/partials/empty/"):
        html = browser.get(path, {"agent": "team"}).text
        assert "Web search is not set up" in html
        assert "/admin/" not in html
    assert "Not fully set up" not in browser.get("/").text
    browser.force_login(outsider)
    theirs = Agent.objects.get(tenant=outsider.tenant, name="team")
    assert f"/admin/chatapp/agent/{theirs.pk}/change/" in browser.get("/", {"agent": "team"}).text


def test_tools_that_run_without_asking_are_named_and_can_be_made_to_ask_again(browser, owner):
    path = f"/c/{chat(owner, 'Hi')}/trusted/"
    Conversation.objects.update(always_approved=["pay", HOSTILE])
    assert "pay, &lt;img" in browser.get(path).text
    browser.post(path)
    assert Conversation.objects.get().always_approved == []
