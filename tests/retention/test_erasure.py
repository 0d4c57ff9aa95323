import io

from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session
from django.db import connection

from chatapp import service
from chatapp.accounts import tokens, users
from chatapp.conversations import feedback, folders
from chatapp.conversations.search import index, indexing
from chatapp.evaluation import capture
from chatapp.knowledge import collections, files, fulltext, vectors
from chatapp.models import Budget, CaseSet, Conversation, Import, Message, ModelCall, User, Vector
from chatapp.models.transactions import borrow
from chatapp.retention import remnants
from tests.admin.conftest import signed_in
from tests.admin.pages import act, url
from tests.support.api import Api
from tests.support.attachments import uploaded
from tests.support.audit import tables_holding
from tests.support.documents import files_in, stock
from tests.support.indexed import ScriptedEmbeddings
from tests.support.server import PASSWORD

NAME, WORD = "quixote", "xanthqp"
"""No other indexed word begins as WORD does: FTS5 stores only what differs from the word before."""


def files_holding(text, folder):
    return [path for path in files_in(folder) if text.encode() in path.read_bytes()]


async def test_nothing_of_an_erased_user_is_left_in_any_table_or_file(
    served, staff, owner, uploads, settings, request
):
    request.addfinalizer((embeddings := ScriptedEmbeddings()).close)
    settings.EMBEDDING_BASE_URL, settings.EMBEDDING_MODEL = embeddings.url, "small"
    user = await borrow(users.add, NAME, owner.tenant, password=PASSWORD)
    api = await borrow(Api, user)
    served.respond = lambda body: [f"About {WORD}."]
    await uploaded(api, f"{WORD}-unsent.txt", WORD)
    async with api.socket() as socket:
        for attached in [await uploaded(api, f"{WORD}.txt", WORD)], []:
            await socket.finished(await socket.send(f"Is {WORD} bad?", attachments=attached))

    def furnish():
        User.objects.filter(pk=user.pk).update(email=f"{WORD}@example.org", instructions=WORD)
        kept, deleted = Conversation.objects.all()
        stock(collections.create(user.tenant_id, WORD, owner=user), {f"{WORD}.md": f"All of {WORD}."})
        vectors.fill(lambda: False)
        folders.create(user, WORD)
        feedback.give(user, Message.objects.get(conversation=kept, role="assistant").pk, "down", comment=WORD)
        assert api.call("POST", f"conversations/{kept.pk}/shares", {}).status_code == 201
        api.call("POST", "sidebar", {"action": "delete", "ids": [str(deleted.pk)]})
        Import.objects.create(user=user, name=WORD, file=files.store(io.BytesIO(WORD.encode())).name)
        case = capture.draft(kept).case
        case.case_set = CaseSet.objects.create(tenant=user.tenant, name="Regressions")
        case.save()
        signed_in(user)
        staff.get(url(kept, "change"))
        act(staff, "archive", kept)
        act(staff, "revoke", api.stored_token)
        indexing.catch_up()
        assert {"chatapp_fulltext", "chatapp_chunk", "chatapp_event", "chatapp_share"} < tables_holding(WORD)
        assert Vector.objects.exists()

    def erase():
        asked = staff.get(url(user, "delete")).text
        assert all(count in asked for count in ["Conversations: 2", "Attachments: 2", "their own: 1"])
        staff.post(url(user, "delete"), {"post": "yes"})
        assert tables_holding(NAME) == {"chatapp_auditentry"}
        assert tables_holding(WORD) <= {"chatapp_fulltext_data", "chatapp_entry_terms_data"}
        assert not files_in(uploads)
        assert not Vector.objects.exists()
        assert Session.objects.get().pk == staff.session.session_key
        assert list(ModelCall.objects.values_list("user", "token", "input_tokens")) == [(None, None, 10)] * 2

    def within_the_hour():
        fulltext.compact()
        index.compact()
        remnants.clear()
        assert tables_holding(WORD) == set()
        if connection.vendor == "sqlite":
            assert files_holding(WORD, settings.DATA_DIR) == []

    for step in furnish, erase:
        await borrow(step)
    await service.stop()  # A reader would put off the emptying of SQLite's log.
    await borrow(within_the_hour)


def test_the_consoles_history_of_their_budgets_and_earlier_tokens_goes_too(staff, owner):
    user = users.add(NAME, owner.tenant)
    kept, deleted = (tokens.issue(user, name=WORD)[0] for _ in range(2))
    for scope, holder in ("user", user), ("token", kept), ("user", owner), ("tenant", owner.tenant):
        staff.post(url(Budget, "add"), {"scope": scope, scope: holder.pk, "per": "day", "tokens": 5})
    for row in deleted, user:
        staff.post(url(row, "delete"), {"post": "yes"})
    assert tables_holding(NAME) == tables_holding(WORD) == {"chatapp_auditentry"}
    assert LogEntry.objects.count() == Budget.objects.count() == 2
