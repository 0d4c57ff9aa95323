"""The way to grow: from SQLite to PostgreSQL, and back. With TEST_PGVECTOR, that PostgreSQL has pgvector."""

import asyncio
import json
import os
import zipfile

import pytest

from launcher.postgres import execute
from tests.backups.installations import (
    files_of,
    folder_of,
    is_signed_in,
    refusal,
    rest,
    rows_of,
    shell,
    sign_in,
)
from tests.support import sockets
from tests.support.attachments import png
from tests.support.documents import folder_of as write_folder
from tests.support.indexed import ScriptedEmbeddings
from tests.support.model_server import Call, Gate
from tests.support.postgres import postgres
from tests.support.server import PASSWORD, Installation

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

QUESTION = 'Zebras\tand \\N "Größe" 🦓\r\nplease'
FURNISH = """
from decimal import Decimal
from chatapp.models import Agent, Group, Provider, Tenant
provider = Provider(name="Vendor", base_url={url!r}, allow_private=True)
provider.api_key = "sk-stored"
provider.save()
price = Decimal("0.000123")
provider.chat_models.create(name="large", is_default=True, supports_images=True, input_price=price)
Agent.objects.filter(name="assistant").update(temperature=0.1, params={{"stop": ["ü\\\\u0000"]}})
Group.objects.create(pk=70, name="gone", tenant=Tenant.objects.get()).delete()"""
INSPECT = """
import json
from django.db import DatabaseError, transaction
from chatapp.figures import summing
from chatapp.models import AuditEntry, DailyFigure, Group, ModelCall, Tenant
from django.db import connection
summing.catch_up(60)
total = DailyFigure.objects.filter(dimension=DailyFigure.By.TOTAL, span=1, tenant_id=DailyFigure.ALL_TENANTS)
try:
    connection.cursor().execute("DELETE FROM chatapp_auditentry")
except DatabaseError as error:
    audit = str(error)
print(json.dumps({
    "uncounted calls": ModelCall.objects.count() - sum(total.values_list("calls", flat=True)),
    "good ratings": sum(total.values_list("good_ratings", flat=True)),
    "audit is kept": "append-only" in audit,
    "next id": Group.objects.create(name=str(Group.objects.count()), tenant=Tenant.objects.get()).pk,
}))"""


@pytest.fixture
def searching():
    embeddings = ScriptedEmbeddings()
    embeddings.embed = lambda text, plain=embeddings.embed: [number + 0.01 for number in plain(text)]
    yield {"CHATAPP_EMBEDDING_BASE_URL": embeddings.url, "CHATAPP_EMBEDDING_MODEL": "meanings"}
    embeddings.close()


def what_users_see(server, token, conversation_id):
    with rest(server, token) as api:
        [collection] = api.get("collections").json()["items"]
        [document, _] = api.get(f"collections/{collection['id']}/documents").json()["items"]
        conversation = api.get(f"conversations/{conversation_id}").json()
        [attachment] = conversation["messages"][0]["attachments"]
        passages = f"collections/{collection['id']}/search"
        return {
            "conversation": conversation,
            "picture": api.get(f"attachments/{attachment['id']}/picture").raise_for_status().content,
            "document": api.get(f"collections/{collection['id']}/documents/{document['id']}/file").text,
            "messages found": api.get("search", params={"q": "zebra"}).json()["items"],
            "by words": api.get(passages, params={"q": "pension"}).json()["items"][0]["path"],
            "by meaning": api.get(passages, params={"q": "vacation"}).json()["items"][0]["path"],
        }


def tokens_used(server, token):
    with rest(server, token) as api:
        return api.get("account/budgets").json()


async def events_of(server, token, conversation_id, after):
    async with sockets.over_tcp(server.url, token) as socket:
        await socket.ok("subscribe", conversation_id=conversation_id, after=after)
        await socket.until("run_finished")
        return socket.events


def tables_in(backup):
    with zipfile.ZipFile(backup) as packed:
        manifest = json.loads(packed.read("manifest.json"))
        return {table["name"]: (table["rows"], table["last_id"] or 0) for table in manifest["tables"]}


async def test_an_installation_moves_to_postgresql_and_back_and_everything_works(tmp_path, model, searching):
    handbook = write_folder(tmp_path / "handbook", {"leave.md": "Holiday: 30 days.", "pay.md": "A pension."})
    first, second = tmp_path / "first.zip", tmp_path / "second.zip"
    with Installation(tmp_path / "laptop", **searching) as laptop:
        token = laptop.run_together(
            ["adduser", "ada", "--password", PASSWORD, "--superuser"],
            ["shell", "-v0", "-c", FURNISH.format(url=model.url)],
            ["rotatekey"],
            ["setbudget", "--user", "ada", "--tokens", "900000", "--per", "month"],
            ["ingest", handbook, "--collection", "handbook"],
            ["addtoken", "ada"],
        ).split()[-1]
        write_folder(folder_of(laptop), {"locale/de/LC_MESSAGES/django.po": "# Übersetzung"})
        session = sign_in(laptop.start(), "ada")
        model.reply(Call("calculate", expression="6 * 7"))
        model.reply("Forty-two stripes.")
        model.reply("Half an ", gate := Gate(), "answer")
        async with sockets.over_tcp(laptop.url, token) as socket:
            with rest(laptop, token) as api:
                picture = api.post("attachments", files={"file": ("a.png", png(), "image/png")}).json()["id"]
                done = await socket.ask(QUESTION, attachments=[picture])
                chat = done["conversation_id"]
                answer = api.get(f"conversations/{chat}").json()["messages"][-1]["id"]
                api.put(f"messages/{answer}/feedback", json={"rating": "up"}).raise_for_status()
            seen, log = what_users_see(laptop, token, chat), await events_of(laptop, token, chat, 2)
            unfinished = await socket.send("Take your time")
            await socket.until_text("Half an ")
            cursor = socket.events[-1]["seq"]
        assert (seen["by words"], seen["by meaning"], len(seen["messages found"]) > 0) == (
            "pay.md",
            "leave.md",
            True,
        )
        await asyncio.to_thread(laptop.run, "backup", first)
        assert "is running, on this data folder" in refusal(laptop, "restore", first)
        laptop.kill()
        gate.open()

    with postgres() as database:
        url = database.new_database()
        with Installation(tmp_path / "grown", CHATAPP_DATABASE_URL=url, **searching) as grown:
            assert not grown.run("restore", first).stderr
            assert files_of(grown) == files_of(laptop)
            if os.environ.get("TEST_PGVECTOR"):
                assert execute(url, "SELECT DISTINCT pg_typeof(numbers)::text FROM chatapp_vector") == [
                    ("vector",)
                ]
            grown.run("backup", second)
            assert tables_in(second) == tables_in(first)
            before, after = rows_of(laptop), rows_of(grown)
            # The laptop's server went on with these after the backup.
            busy = [r"run", r"reservation", r"figurechange", r"dailyfigure", r"standing"]
            assert {name for name in before if before[name] != after[name]} <= {f"chatapp_{n}" for n in busy}

            model.reply("A whole answer")
            grown.start()
            assert is_signed_in(grown, session)
            assert is_signed_in(grown, sign_in(grown, "ada"))
            assert what_users_see(grown, token, chat) == seen
            assert await events_of(grown, token, chat, 2) == log
            resumed = await events_of(grown, token, unfinished["conversation_id"], cursor)
            assert [event["seq"] for event in resumed] == list(range(cursor + 1, cursor + 1 + len(resumed)))
            assert resumed[-1]["status"] == "completed"
            assert model.headers[-1]["Authorization"] == "Bearer sk-stored"
            with rest(grown, token) as api:
                assert api.get("search", params={"q": "whole"}).json()["items"]
            budgets = tokens_used(grown, token)

            elsewhere = Installation(tmp_path / "elsewhere", CHATAPP_DATABASE_URL=url)
            assert "is running, on another data folder" in refusal(elsewhere, "restore", first)
            grown.stop()
            sound = {"uncounted calls": 0, "good ratings": 1, "audit is kept": True}
            assert json.loads(shell(grown, INSPECT)) == sound | {"next id": 71}
            grown.run("backup", second)
            rows = rows_of(grown)

    with laptop:
        assert "To undo: chatapp restore" in laptop.run("restore", second).stdout
        assert rows_of(laptop) == rows
        laptop.start()
        assert is_signed_in(laptop, session)
        assert what_users_see(laptop, token, chat) == seen
        assert tokens_used(laptop, token) == budgets
        assert json.loads(shell(laptop, INSPECT)) == sound | {"next id": 72}
