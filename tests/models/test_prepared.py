from datetime import timedelta
from decimal import Decimal
from uuid import UUID

import pytest
from django.conf import settings as django_settings
from django.db import IntegrityError
from django.db.models import Q
from django.db.models.functions import Length
from django.utils import timezone

from chatapp.agents import chat_models, defaults
from chatapp.models import ChatModel, Conversation, User
from chatapp.models.inserting import insert, insert_all
from chatapp.models.prepared import LONGEST_LIST, columns, prepared, raw
from chatapp.models.transactions import writing


def laid_bare(row):
    if not hasattr(row, "_state"):
        return row
    own = {name: (type(value), value) for name, value in vars(row).items() if name != "_state"}
    joined = {name: laid_bare(other) for name, other in row._state.fields_cache.items()}
    return own, joined, row._state.db, row._state.adding


@pytest.fixture
def chats(owner, teammate):
    ChatModel.objects.filter(pk=(model := chat_models.register()).pk).update(input_price=Decimal("1.25"))
    full = {"agent": defaults.assistant(owner.tenant_id), "model": model, "always_approved": ["é"]}
    return [
        Conversation.objects.create(user=user, tenant=user.tenant, **fields)
        for user, fields in [(owner, {"title": "100%s", **full}), (owner, {"pinned": True}), (teammate, {})]
    ]


def test_it_gives_what_the_orm_gives(chats, owner, teammate):
    chat, now = Conversation.objects.order_by("created_at"), timezone.now()
    ids = [each.id for each in chats]
    for build, *calls in [
        (lambda user: chat.visible_to(user).select_related("agent", "model__provider"), [owner], [teammate]),
        (lambda title: chat.filter(title=title).annotate(size=Length("title")), ["100%s"], [""], ["' OR 1"]),
        (lambda ids: chat.filter(pk__in=ids), [ids[:1]], [ids[1:2]], [set(ids)], [[]], [ids * LONGEST_LIST]),
        (lambda users: chat.filter(Q(user__in=users) | Q(pinned=True)), [[teammate]], [[owner]], [[]]),
        (lambda agent: chat.filter(agent=agent).values_list("pk", "pinned"), [chats[0].agent_id], [None]),
        (lambda pinned: chat.filter(pinned=pinned).values_list("created_at", flat=True), [True], [False]),
        (lambda since: chat.filter(created_at__gt=since)[:2], [now], [now - timedelta(hours=1)]),
    ]:
        run = prepared(build)
        for arguments in calls:
            assert list(map(laid_bare, run(*arguments))) == list(map(laid_bare, build(*arguments)))
    sql = f"SELECT {columns(Conversation, 'c')} FROM chatapp_conversation c WHERE c.id = %s"
    assert laid_bare(*raw(Conversation, sql, [ids[0].hex])) == laid_bare(chat.get(pk=ids[0]))


def test_the_statement_is_kept_but_never_its_rows(owner, teammate):
    built = []

    @prepared
    def active(user):
        built.append(user)
        return User.objects.filter(pk=user.pk, is_active=True)

    assert (active(owner), active(teammate)) == ([owner], [teammate])
    User.objects.update(is_active=False)
    assert (active(owner), len(built)) == ([], 1)


def test_it_follows_a_setting(owner, settings):
    named = prepared(lambda: User.objects.filter(username=django_settings.MODEL_NAME))
    assert named() == []
    settings.MODEL_NAME = owner.username
    assert named() == [owner]


def test_a_queryset_cannot_depend_on_a_rows_other_fields(owner):
    with pytest.raises(AttributeError, match="is_active"):
        prepared(lambda user: User.objects.all() if user.is_active else User.objects.none())(owner)


def test_an_inserted_row_reads_back_as_it_was(owner):
    row = Conversation(user=owner, tenant=owner.tenant, title="50%", always_approved=["a"], pinned=True)
    with writing():
        insert(row)
    assert laid_bare(Conversation.objects.get())[0] == laid_bare(row)[0]
    with pytest.raises(IntegrityError), writing():
        insert(row)
    insert_all([row, Conversation(user=owner, tenant=owner.tenant)], ignore_conflicts=True)
    assert Conversation.objects.count() == 2


def test_an_id_may_be_written_out(chats):
    @prepared
    def titled(key: UUID):
        return Conversation.objects.filter(pk=key).values_list("title", flat=True)

    assert titled(str(chats[0].pk)) == titled(chats[0].pk) == ["100%s"]
