from datetime import timedelta
from urllib.parse import quote

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from chatapp.conversations import snapshots
from chatapp.models import Conversation, Message, User
from chatapp.runs import actions
from tests.support.api import Api


def start(api, content="Hello", **headers):
    created = api.call("POST", "conversations", **headers).json()
    return api.call("POST", f"conversations/{created['id']}/messages", {"content": content}, **headers).json()


def titles(api, query="", **headers):
    return [item["title"] for item in api.call("GET", f"conversations{query}", **headers).json()["items"]]


def failure(response):
    return response.status_code, response.json()["error"]["code"]


def test_a_conversation_from_creation_to_deletion(api):
    created = api.call("POST", "conversations", {"title": "Plans", "agent": "assistant"})
    assert created.status_code == 201
    path = f"conversations/{created.json()['id']}"
    sent = api.call("POST", f"{path}/messages", {"content": "Hi"})
    assert (sent.status_code, set(sent.json())) == (202, {"conversation_id", "message_id", "run_id"})
    assert api.call("POST", f"runs/{sent.json()['run_id']}/cancel").json() == {"status": "cancelled"}
    assert api.call("POST", f"runs/{sent.json()['run_id']}/retry").status_code == 202

    renamed = api.call("PATCH", path, {"title": " New\nplans "}).json()
    assert renamed == api.call("GET", path).json()
    assert (renamed["title"], renamed["agent"], renamed["approvals"]) == ("New plans", "assistant", [])
    assert [run["status"] for run in renamed["runs"]] == ["cancelled", "queued"]
    assert api.call("DELETE", path).status_code == 204
    assert failure(api.call("GET", path)) == (404, "not_found")


@pytest.mark.parametrize(
    ("method", "path", "body", "expected", "cause"),
    [
        ("POST", "{c}/messages", "{", (422, "invalid"), "Not valid JSON"),
        ("POST", "{c}/messages", b"\xff\xfe\xfd", (422, "invalid"), "Not valid JSON"),
        ("POST", "{c}/messages", None, (422, "invalid"), "body"),
        ("POST", "{c}/messages", {"content": 1}, (422, "invalid"), "content:"),
        ("POST", "{c}/messages", {"content": ""}, (422, "invalid"), "empty"),
        ("POST", "{c}/messages", {"content": "x" * 1_000_001}, (413, "too_large"), "1,000,000"),
        ("POST", "{c}/messages", {"content": "x", "agent": "nobody"}, (404, "not_found"), "nobody"),
        ("POST", "conversations", {"agent": "no\0body"}, (404, "not_found"), "agent"),
        ("PATCH", "{c}", {"title": "x" * 201}, (413, "too_large"), "title"),
        ("PATCH", "{c}", {"titel": "x"}, (422, "invalid"), "titel"),
        ("PATCH", "{c}", {"first": 0, "second": 0}, (422, "invalid"), "first: there is no such field."),
        ("PATCH", "{c}", {"title": [0] * 100_000}, (422, "invalid"), "100,000 values"),
        pytest.param("GET", "conversations?" + "a=1&" * 1100, None, (422, "invalid"), "1,000", id="query"),
        ("GET", "", None, (404, "not_found"), "route"),
        ("POST", "", None, (404, "not_found"), "route"),
        ("PUT", "{c}", {}, (405, "invalid"), "GET"),
        ("GET", "{c}?before=x", None, (404, "not_found"), "before"),
        ("GET", "{c}?turns=0", None, (422, "invalid"), "turns"),
        ("GET", "conversations?cursor=9999999999999999999999.x", None, (422, "invalid"), "cursor"),
        ("GET", "conversations?limit=1000", None, (422, "invalid"), "limit"),
        ("GET", "conversations/nonsense", None, (404, "not_found"), "conversation"),
        ("POST", "nowhere", None, (404, "not_found"), "route"),
    ],
)
def test_bad_input_gets_a_named_error_and_changes_nothing(api, method, path, body, expected, cause):
    created = api.call("POST", "conversations").json()
    response = api.call(method, path.format(c=f"conversations/{created['id']}"), body)
    assert failure(response) == expected
    assert cause in response.json()["error"]["message"]
    assert list(Conversation.objects.values_list("seq", "title")) == [(0, "")]


def test_the_list_is_newest_first_and_pages_without_loss_even_through_ties(api):
    for number in range(5):
        start(api, f"Chat {number}")
    assert titles(api) == [f"Chat {number}" for number in (4, 3, 2, 1, 0)]
    Conversation.objects.update(updated_at=Conversation.objects.earliest("updated_at").updated_at)
    seen, cursor = [], ""
    while cursor is not None:
        page = api.call("GET", f"conversations?limit=2&cursor={cursor}").json()
        seen, cursor = seen + [item["title"] for item in page["items"]], page["next"]
    assert sorted(seen) == [f"Chat {number}" for number in range(5)]


def test_search_covers_titles_and_messages_and_takes_its_text_literally(api):
    api.call("PATCH", f"conversations/{start(api, 'About 100% rye')['conversation_id']}", {"title": "Bread"})
    start(api, "About 1000 things")
    assert titles(api, "?q=bread") == titles(api, "?q=RYE") == titles(api, "?q=100%25") == ["Bread"]
    assert titles(api, "?q=%27%00_") == []


def test_search_folds_case_outside_ascii(api):
    if connection.vendor == "postgresql":
        pytest.skip("PostgreSQL folds by the database's locale, which is C in the tests")
    api.call("PATCH", f"conversations/{start(api, 'Große Äpfel')['conversation_id']}", {"title": "Привет"})
    start(api, "Other")
    for phrase in ("привет", "ПРИВЕТ", "äpfel", "GROSSE ÄPFEL"):
        assert titles(api, f"?q={quote(phrase)}") == ["Привет"]
    assert titles(api, f"?q={quote('ä%l')}") == []


def test_an_archived_conversation_is_listed_apart_until_it_gets_a_message(api):
    path = f"conversations/{start(api)['conversation_id']}"
    api.call("PATCH", path, {"archived": True})
    assert (titles(api), titles(api, "?archived=true")) == ([], ["Hello"])
    api.call("POST", f"{path}/messages", {"content": "Again"})
    assert titles(api) == ["Hello"]


def test_a_long_conversation_is_paged_from_the_end_at_a_constant_cost(api, monkeypatch):
    path = f"conversations/{api.call('POST', 'conversations').json()['id']}"
    queries = []
    for number in range(7):
        actions.cancel(
            api.user, api.call("POST", f"{path}/messages", {"content": f"#{number}"}).json()["run_id"]
        )
        with CaptureQueriesContext(connection) as captured:
            page = api.call("GET", f"{path}?turns=3").json()
        queries.append(len(captured))
    assert len(set(queries)) == 1

    pages = [page]
    while page["has_more"]:
        pages.append(page := api.call("GET", f"{path}?turns=3&before={page['before']}").json())
    assert [[m["content"] for m in page["messages"]] for page in pages] == [
        ["#4", "#5", "#6"],
        ["#1", "#2", "#3"],
        ["#0"],
    ]
    assert [len(page["runs"]) for page in pages] == [3, 3, 1]

    monkeypatch.setattr(snapshots, "CHARS", 4)
    assert len(api.call("GET", path).json()["messages"]) == 2


def test_an_old_message_is_read_with_the_turns_around_it(api):
    path = f"conversations/{api.call('POST', 'conversations').json()['id']}"
    sent = []
    for number in range(9):
        sent.append(api.call("POST", f"{path}/messages", {"content": str(number)}).json())
        actions.cancel(api.user, sent[-1]["run_id"])

    def around(receipt, more=""):
        return api.call("GET", f"{path}?turns=3&around={receipt['message_id']}{more}")

    pages = ["".join(m["content"] for m in around(sent[at]).json()["messages"]) for at in (0, 3, 5, 8)]
    assert pages == ["01", "234", "45", "678"]
    assert failure(around(start(api))) == (404, "not_found")
    assert failure(around(sent[0], f"&before={sent[1]['message_id']}")) == (422, "invalid")


def test_a_token_makes_another_with_no_more_than_it_has(owner):
    maker = Api(owner, scopes=["read", "account"], expires_at=timezone.now() + timedelta(30))

    def make(**fields):
        return maker.call("POST", "account/tokens", {"name": "Made"} | fields)

    assert failure(make(scopes=["chat"])) == failure(make(expires_at="31d")) == (403, "forbidden")
    for fields in ({"scopes": ["all"]}, {"scopes": []}, {"expires_at": "soon"}, {"expires_at": "2001-01-01"}):
        assert failure(make(**fields)) == (422, "invalid")
    tomorrow = (timezone.now() + timedelta(1)).isoformat()
    made = make(scopes=["read"], expires_at=tomorrow).json()
    assert (made["scopes"], made["expires_at"]) == (["read"], tomorrow)
    assert maker.call("GET", "account/tokens").json()["items"][0] | {"token": made["token"]} == made
    inherited, own = make(name="Heir").json(), maker.stored_token
    assert (inherited["scopes"], inherited["expires_at"]) == (own.scopes, own.expires_at.isoformat())


def test_a_token_that_only_manages_can_neither_read_nor_approve_by_a_change(api):
    path, manager = (
        f"conversations/{start(api, 'Secret')['conversation_id']}",
        Api(api.user, scopes=["manage"]),
    )
    changed = manager.call("PATCH", path, {"title": "Tidy"})
    assert (changed.json()["title"], b"Secret" in changed.content) == ("Tidy", False)
    assert failure(manager.call("PATCH", path, {"always_approved": ["pay"]})) == (403, "forbidden")


def test_another_conversations_message_is_no_cursor(api, outsider):
    theirs = start(Api(outsider))
    response = api.call("GET", f"conversations/{start(api)['conversation_id']}?before={theirs['message_id']}")
    assert failure(response) == (404, "not_found")


def test_a_service_token_acts_for_end_users_who_cannot_see_each_other(outsider, endpoint):
    service = Api(outsider, service=True)
    receipt = start(service, "Theirs", X_User_Id="outsider")
    assert titles(service, X_User_Id="outsider") == ["Theirs"]
    assert titles(service, X_User_Id="another") == titles(service) == []
    user = Message.objects.get(pk=receipt["message_id"]).conversation.user
    assert (user.tenant, user.is_staff, user.has_usable_password()) == (outsider.tenant, False, False)


def test_context_headers_that_the_token_does_not_allow_are_forbidden(api, outsider):
    assert api.call("GET", "conversations", X_Tenant_Id="default").status_code == 200
    for headers in ({"X_Tenant_Id": "other"}, {"X_User_Id": "someone"}):
        assert failure(api.call("GET", "conversations", **headers)) == (403, "forbidden")
    assert User.objects.count() == 2


@pytest.mark.parametrize("user_id", ["", " \t", "x" * 201, "caf\xe9", "x\xa0", "a\0b"])
def test_a_blank_or_unreadable_user_id_acts_for_nobody(owner, user_id):
    response = Api(owner, service=True).call("GET", "conversations", X_User_Id=user_id)
    assert failure(response) == (422, "invalid")
    assert response.json()["error"]["message"].startswith("X-User-Id:")
    assert User.objects.count() == 1
