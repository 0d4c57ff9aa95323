import re
import threading
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from chatapp import service
from chatapp.conversations import folders, queries
from chatapp.events import lists
from chatapp.knowledge import collections
from chatapp.models import Collection, Conversation, Folder, Message
from chatapp.models.transactions import borrow
from chatapp.runs import leaving, tidying
from tests.support.api import Api
from tests.support.attachments import uploaded
from tests.support.model_server import Gate
from tests.support.trees import plant

HTMX = {"HX-Request": "true"}


def new(api, title):
    return api.call("POST", "conversations", {"title": title}).json()["id"]


def tidy(api, action, *ids, **more):
    return api.call("POST", "sidebar", {"action": action, "ids": ids, **more})


def on(api, shelf):
    return [item["title"] for item in api.call("GET", f"sidebar/{shelf}").json()["items"]]


def test_a_conversation_stands_on_one_shelf(api):
    a, b, c, _ = (new(api, title) for title in "abcd")
    folder = api.call("POST", "folders", {"name": " Work\n"}).json()["id"]
    assert tidy(api, "move", a, b, c, folder_id=folder).json() == {"count": 3}
    tidy(api, "pin", a, b)
    tidy(api, "archive", a)
    assert [on(api, shelf) for shelf in ("archive", "pinned", folder, "recent")] == [*map(list, "abcd")]

    tidy(api, "unread", c)
    api.call("PATCH", f"folders/{folder}", {"name": "Play"})
    [listed] = api.call("GET", "sidebar").json()["folders"]
    assert listed == {"id": folder, "name": "Play", "waiting": False, "running": False, "unread": True}

    assert api.call("DELETE", f"folders/{folder}").status_code == 204
    tidy(api, "unarchive", a)
    tidy(api, "unpin", a, b)
    assert on(api, "recent") == list("dcba")


def test_bad_input_changes_nothing(api, monkeypatch):
    own = new(api, "a")
    api.call("POST", "folders", {"name": "Work"})
    for name, status in [("Work", 422), (" ", 422), ("x" * 81, 413)]:
        assert api.call("POST", "folders", {"name": name}).status_code == status
    monkeypatch.setattr(folders, "MOST", 1)
    assert api.call("POST", "folders", {"name": "More"}).status_code == 413
    assert tidy(api, "delete", own, str(uuid4())).status_code == 404
    assert tidy(api, "delete", own, "nonsense").status_code == 404
    assert tidy(api, "delete", *[own] * 501).status_code == 413
    assert tidy(api, "delete", own, folder_id=str(uuid4())).status_code == 422
    assert tidy(api, "delete").status_code == tidy(api, "shred", own).status_code == 422
    assert api.call("GET", "sidebar/recent?cursor=x").status_code == 422
    assert (on(api, "recent"), Folder.objects.count()) == (["a"], 1)


def test_anothers_conversations_and_folders_are_not_found(api, teammate, outsider, client):
    secret, gone = new(api, "Secret"), new(api, "Gone")
    folder = api.call("POST", "folders", {"name": "Secret"}).json()["id"]
    tidy(api, "delete", gone)
    before = list(Conversation.with_deleted.filter(user=api.user).order_by("id").values())
    assert client.post("/sidebar/change/").url.startswith("/accounts/login/")
    for other in map(Api, (teammate, outsider)):
        client.force_login(other.user)
        refused = [
            *(tidy(other, action, secret) for action in ("pin", "archive", "unread", "delete")),
            tidy(other, "restore", gone),
            tidy(other, "move", new(other, "Theirs"), folder_id=folder),
            other.call("GET", f"sidebar/{folder}"),
            other.call("PATCH", f"folders/{folder}", {"name": "Mine"}),
            other.call("DELETE", f"folders/{folder}"),
            client.post("/sidebar/change/", {"action": "delete", "id": secret}),
            client.get(f"/sidebar/rename/?id={secret}"),
            client.post("/sidebar/rename/", {"id": secret, "title": "Mine"}),
            client.get(f"/sidebar/shelves/{folder}/"),
            client.get(f"/sidebar/folders/{folder}/"),
            client.post(f"/sidebar/folders/{folder}/", {"delete": "yes"}),
        ]
        assert {response.status_code for response in refused} == {404}
        assert "Secret" not in client.get("/sidebar/").text + client.post("/sidebar/move/").text
    assert list(Conversation.with_deleted.filter(user=api.user).order_by("id").values()) == before


async def test_a_deleted_conversation_stops_hides_and_comes_back_whole(served, socket, api, uploads):
    file = await uploaded(api, "notes.txt", "Lighthouse")
    served.reply("Half ", gate := Gate())
    turn = await socket.send("Pelican", attachments=[{"id": file}])
    await socket.until_text("Half ")
    id = turn["conversation_id"]

    async def traces():
        opened = [
            await api.acall("GET", path) for path in (f"conversations/{id}", f"attachments/{file}/file")
        ]
        found = [await api.acall("GET", path) for path in ("conversations", "search?q=pelican", "sidebar")]
        return [each.status_code == 200 for each in opened] + [id in each.text for each in found]

    await borrow(tidy, api, "delete", id)
    await socket.until("conversation_deleted")
    assert await borrow(gate.abandoned.wait, 10)
    assert not any(await traces())
    assert (await socket.request("send", content="Hi", conversation_id=id))["code"] == "not_found"

    await borrow(tidying.purge)
    await borrow(tidy, api, "restore", id)
    assert all(await traces())
    assert [each["content"] for each in (await api.snapshot(turn))["messages"]] == ["Pelican", "Half "]


async def test_a_server_that_starts_erases_what_can_no_longer_be_restored(socket, api, uploads, monkeypatch):
    turn = await socket.ask("Hi", attachments=[{"id": await uploaded(api, "notes.txt", "Text")}])
    await borrow(tidy, api, "delete", turn["conversation_id"])
    await service.stop()
    await borrow(Conversation.with_deleted.update, deleted_at=timezone.now() - tidying.UNDO)
    assert (await borrow(tidy, api, "restore", turn["conversation_id"])).status_code == 404
    assert [path for path in uploads.rglob("*") if path.is_file()]

    purged = threading.Event()
    monkeypatch.setattr(lists, "prune", purged.set)  # It follows the purge.
    service.start()
    assert await borrow(purged.wait, 10)
    assert await borrow(Message.objects.count) == 0
    assert not [path for path in uploads.rglob("*") if path.is_file()]


@pytest.mark.parametrize(("zone", "days"), [("UTC", 1), ("America/New_York", 2)])
def test_days_are_the_users_and_each_has_one_heading_across_pages(api, client, zone, days):
    api.call("PATCH", "account", {"time_zone": zone})
    start = datetime(2024, 3, 5, 4, 30, tzinfo=UTC)
    Conversation.objects.bulk_create(
        Conversation(user=api.user, tenant=api.user.tenant, updated_at=start + timedelta(minutes=number))
        for number in range(queries.PAGE + 10)
    )
    client.force_login(api.user)
    html = client.get("/").text
    html += client.get(re.search(r'"(/sidebar/shelves/recent/.+?)"', html)[1], headers=HTMX).text
    assert re.findall(r"<h2>(. March .+?)</h2>", html) == ["5 March 2024", "4 March 2024"][:days]
    assert html.count('class="listed"') == queries.PAGE + 10


def test_a_deleted_conversation_leaves_links_exports_and_documents_and_goes_with_its_user(api, teammate):
    id = str(plant(api.user, "Pelican Answer")[0])
    attached = collections.of_conversation(Conversation.objects.get())
    key = api.call("POST", f"conversations/{id}/shares").json()["key"]
    tidy(api, "move", id, folder_id=api.call("POST", "folders", {"name": "Work"}).json()["id"])

    def traces():
        return [
            Api(teammate).call("GET", f"shared/{key}").status_code == 200,
            api.call("GET", f"conversations/{id}/export").status_code == 200,
            attached in Collection.objects.visible_to(api.user),
        ]

    assert all(traces())
    tidy(api, "delete", id)
    assert not any(traces())
    leaving.delete_users([api.user.pk])
    assert (Conversation.with_deleted.count(), Message.objects.count(), Folder.objects.count()) == (0, 0, 0)
