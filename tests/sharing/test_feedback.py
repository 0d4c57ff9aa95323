import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from chatapp.models import Feedback
from tests.admin.conftest import signed_in
from tests.admin.pages import listed, url
from tests.support.api import Api
from tests.support.model_server import Gate
from tests.support.trees import plant


def put(api, message_id, rating="down", **more):
    return api.call("PUT", f"messages/{message_id}/feedback", {"rating": rating, **more})


def test_a_rating_is_given_changed_and_removed(api, owner):
    chat, ids = plant(owner, "Q1 A1")
    route = f"messages/{ids['A1']}/feedback"
    given = put(api, ids["A1"], categories=["other", "incorrect", "other"], comment=" No\r\n\0\ud83d ").json()
    assert given == {
        "message_id": ids["A1"],
        "rating": "down",
        "categories": ["incorrect", "other"],
        "comment": "No\n\ufffd\ufffd",
    }
    assert api.call("GET", f"conversations/{chat}").json()["feedback"] == [given]
    put(api, ids["A1"], "up")
    assert api.call("GET", route).json() == given | {"rating": "up", "categories": [], "comment": ""}
    assert [api.call(method, route).status_code for method in ("DELETE", "DELETE", "GET")] == [204, 204, 404]


async def test_the_log_tells_of_ratings_across_branches(api, socket, served):
    turn = await socket.ask("Go.")
    first = (await api.snapshot(turn))["messages"][-1]["id"]
    await api.acall("PUT", f"messages/{first}/feedback", {"rating": "down"})
    served.reply("Half", gate := Gate(), " more.")
    await socket.ok("regenerate", message_id=first)
    await socket.until("message_chunk")
    second = socket.events[-1]["message_id"]
    assert "still being" in (await api.acall("PUT", f"messages/{second}/feedback", {"rating": "up"})).text
    gate.open()
    await socket.until("run_finished")
    assert (await api.snapshot(turn))["feedback"] == []
    await socket.ok("switch", message_id=first)
    assert [each["message_id"] for each in (await api.snapshot(turn))["feedback"]] == [first]
    await api.acall("DELETE", f"messages/{first}/feedback")
    assert (await api.snapshot(turn))["feedback"] == []


def test_only_the_owner_rates(api, owner, teammate, outsider, staff):
    answer = plant(owner, "Q1 A1")[1]["A1"]
    given = put(api, answer).json()
    for user in teammate, outsider, staff.user:
        other, client = Api(user), signed_in(user)
        refused = [
            put(other, answer, "up"),
            *(other.call(method, f"messages/{answer}/feedback") for method in ("GET", "DELETE")),
            *(client.post(f"/m/{answer}/{page}/", {"rating": "down"}) for page in ("thumb", "feedback")),
            client.get(f"/m/{answer}/feedback/"),
        ]
        assert {response.status_code for response in refused} == {404}
    assert api.call("GET", f"messages/{answer}/feedback").json() == given


@pytest.mark.parametrize(
    ("message", "body", "cause"),
    [
        ("Q1", {}, "Only an answer"),
        ("A1", {"rating": "sideways"}, "up or down"),
        ("A1", {"categories": ["dull"]}, "not_relevant"),
        ("A1", {"rating": "up", "categories": ["unsafe"]}, "only with the rating down"),
        ("A1", {"comment": "x" * 5001}, "5,000"),
    ],
)
def test_bad_input_names_its_cause(api, owner, message, body, cause):
    assert cause in put(api, plant(owner, "Q1 A1")[1][message], **body).json()["error"]["message"]
    assert not Feedback.objects.exists()


def test_more_ratings_take_no_more_queries(api, owner, staff):
    counts, client = [], signed_in(owner)
    for turns in 1, 1, 12:  # The first only warms up.
        chat, ids = plant(owner, " ".join(f"Q{n} A{n}" for n in range(turns)))
        for n in range(turns):
            put(api, ids[f"A{n}"])
        with CaptureQueriesContext(connection) as queries:
            assert client.get(f"/c/{chat}/").text.count('value="down" aria-pressed="true"') == turns
            page = len(queries)
        with CaptureQueriesContext(connection) as queries:
            listed(staff, Feedback)
            counts.append((page, len(queries)))
    assert counts[1] == counts[2]


def test_staff_filter_ratings_and_reach_the_conversation(api, owner, staff):
    chat, ids = plant(owner, "Q1 A1 Q2 A2 Q3 A3", "Q1 A-again")
    put(api, ids["A1"], "up")
    put(api, ids["A2"], categories=["not_relevant", "unsafe"])
    put(api, ids["A3"], categories=["outdated"], comment="<b>Old</b> prices")

    def answers(**query):
        return [row.gist for row in listed(staff, Feedback, **query)]

    assert answers(days="1") == ["A3", "A2", "A1"]
    assert (answers(rating__exact="up"), answers(category="unsafe")) == (["A1"], ["A2"])
    assert answers(commented="yes") == answers(q="prices") == ["A3"]
    assert answers(category="unknown") == answers(agent="assistant") == []
    assert staff.get(url(Feedback), {"category": "\0"}).status_code == 400
    page = staff.get(url(Feedback)).text
    assert f"/admin/chatapp/conversation/{chat}/change/" in page
    assert "&lt;b&gt;Old" in page
    detail = staff.get(url(Feedback.objects.get(pk=ids["A3"]), "change")).text
    assert (">Q3<" in detail, ">A3<" in detail) == (True, True)
    owner.conversations.all().delete()
    assert not Feedback.objects.exists()
