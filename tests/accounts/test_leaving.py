import asyncio
import io

from chatapp.accounts import users
from chatapp.knowledge import collections, files
from chatapp.models import ApiToken, Attachment, Chunk, Collection, Conversation, Import, Message, Run, User
from chatapp.models.transactions import borrow
from tests.support.api import Api
from tests.support.attachments import png, uploaded
from tests.support.documents import drain, files_in, stock
from tests.support.model_server import Gate
from tests.support.server import PASSWORD


async def test_leaving_stops_the_runs_and_removes_all_that_was_theirs(api, socket, model, uploads, teammate):
    def furnish():
        stock(collections.create(teammate.tenant_id, "own", owner=api.user), {"a.md": "Mine."})
        stock(collections.create(teammate.tenant_id, "shared", owner=None), {"b.md": "Ours."})
        stored = files.store(io.BytesIO(b"[]"))
        Import.objects.create(user=api.user, name="chats.json", file=stored.name)
        Api(teammate).call("POST", "conversations", {})

    def left():
        drain()
        tables = User, ApiToken, Conversation, Collection, Chunk, Run, Message, Attachment
        return [table.objects.count() for table in tables], [file.read_text() for file in files_in(uploads)]

    await borrow(furnish)
    await uploaded(api, "unsent.png", png())
    model.reply("Once", gate := Gate(), " more")
    await socket.send("Go.", attachments=[await uploaded(api, "sent.txt", "Hello.")])
    await socket.until_text("Once")

    assert (await api.acall("POST", "account/delete", {"password": PASSWORD})).status_code == 204
    assert await asyncio.to_thread(gate.abandoned.wait, 30)
    assert await borrow(left) == ([1, 1, 1, 1, 1, 0, 0, 0], ["Ours."])


def test_the_page_asks_for_the_password(client, owner):
    client.force_login(owner)
    assert "not correct" in client.post("/account/delete/", {"password": "wrong"}).text
    assert User.objects.get().is_active
    assert "is deleted" in client.post("/account/delete/", {"password": PASSWORD}).text
    assert (User.objects.count(), client.get("/").status_code) == (0, 302)


def test_the_last_superuser_stays(client, owner):
    first, second = (users.add(name, owner.tenant, password=PASSWORD, superuser=True) for name in "ab")
    assert Api(first).call("POST", "account/delete", {"password": PASSWORD}).status_code == 204
    client.force_login(second)
    assert "last superuser" in client.get("/account/delete/").text
    assert client.post("/account/delete/", {"password": PASSWORD}).status_code == 403
    assert "last superuser" in Api(second).call("POST", "account/delete", {"password": PASSWORD}).text
    assert User.objects.get(is_superuser=True).is_active


def test_a_token_alone_deletes_only_a_services_end_user(owner):
    service = Api(robot := users.add("robot", owner.tenant), service=True)
    service.call("POST", "conversations", {}, x_user_id="ada")
    assert service.call("POST", "account/delete").status_code == 403
    assert Api(owner).call("POST", "account/delete").status_code == 403
    assert service.call("POST", "account/delete", x_user_id="ada").status_code == 204
    assert (list(User.objects.all()), Conversation.objects.count()) == ([owner, robot], 0)
