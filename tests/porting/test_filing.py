"""Pins, folders and ratings travel in an export and in nothing else. What is deleted travels nowhere."""

import json

import pytest

from chatapp.conversations import feedback, folders
from chatapp.models import Conversation, Feedback, Folder, Share
from chatapp.porting import forks
from chatapp.runs import tidying
from tests.porting.samples import exported, imported, talk
from tests.support.api import Api


@pytest.fixture
def filed(owner):
    imported(owner, [talk("Filed", "Pelican?", "One.", "More?", "Two.")])
    conversation = Conversation.objects.get()
    tidying.apply(owner, "move", [conversation.pk], folders.create(owner, "Plans").pk)
    tidying.apply(owner, "pin", [conversation.pk])
    tidying.apply(owner, "archive", [conversation.pk])
    feedback.give(owner, conversation.head_id, "down", ["other", "outdated"], "Stale.")
    feedback.give(owner, conversation.messages.get(content="One.").pk, "up")
    return Conversation.objects.get()


@pytest.mark.parametrize("has_the_folder", [False, True])
def test_they_survive_export_and_import(filed, owner, teammate, has_the_folder):
    if has_the_folder:
        folders.create(teammate, "Plans")
    assert imported(teammate, exported(owner)).left_out == {}

    theirs = Conversation.objects.get(user=teammate)
    assert (theirs.pinned, theirs.archived, theirs.folder) == (True, True, Folder.objects.get(user=teammate))
    assert feedback.find(teammate, theirs.head_id).categories == ["outdated", "other"]
    assert exported(teammate) == exported(owner)


def test_importing_again_undoes_no_tidying(filed, owner):
    file = exported(owner)
    tidying.apply(owner, "unpin", [filed.pk])
    feedback.remove(owner, filed.head_id)
    assert imported(owner, file).unchanged == 1
    assert (Conversation.objects.get().pinned, Feedback.objects.count()) == (False, 1)


def test_a_folder_past_the_limit_is_counted(filed, owner, teammate, monkeypatch):
    monkeypatch.setattr(folders, "MOST", 0)
    report = imported(teammate, exported(owner))
    assert (report.added, report.left_out) == (1, {"filing": 1})


@pytest.mark.parametrize("change", [{"rating": "sideways"}, {"rating": "up"}, {"comment": "x" * 5001}, None])
def test_a_rating_that_could_not_be_given_is_refused(filed, owner, teammate, change):
    [record] = json.loads(exported(owner))["conversations"]
    record["ratings"][1] |= change or {"message_id": record["ratings"][0]["message_id"]}
    [problem] = imported(teammate, [record]).problems
    assert "ratings.1" in problem.reason


def test_a_fork_a_link_and_its_copy_have_none(filed, api, teammate):
    forks.fork(api.user, filed.pk)
    key = api.call("POST", f"conversations/{filed.pk}/shares").json()["key"]
    Api(teammate).call("POST", f"shared/{key}/copy")

    copies = Conversation.objects.exclude(pk=filed.pk)
    assert (
        list(copies.values_list("pinned", "archived", "folder", "feedback"))
        == [(False, False, None, None)] * 2
    )
    assert not any(word in Share.objects.get().record for word in ("Stale", "Plans"))


def test_a_star_becomes_a_pin(owner):
    assert imported(owner, [talk("Starred") | {"is_starred": True}]).left_out == {}
    assert Conversation.objects.get().pinned


def test_a_deleted_conversation_is_nowhere_until_it_is_restored(filed, api, client):
    type(api.user).objects.update(is_staff=True, is_superuser=True)
    client.force_login(api.user)

    def traces():
        return [
            b"Pelican" in exported(api.user),
            "Filed" in api.call("GET", "search?q=Pelican").text,
            "Filed" in api.call("GET", "conversations?q=Pelican&archived=true").text,
            api.call("GET", f"messages/{filed.head_id}/feedback").status_code == 200,
            "Filed" in client.get("/admin/chatapp/conversation/").text,
            "Stale" in client.get("/admin/chatapp/feedback/").text,
        ]

    tidying.apply(api.user, "delete", [filed.pk])
    assert not any(traces())
    tidying.apply(api.user, "restore", [filed.pk])
    assert traces() == [True] * 6


@pytest.mark.parametrize("own", [False, True])
def test_a_deleted_conversation_imports_again_and_outlives_the_erasing(filed, owner, own, monkeypatch):
    file = exported(owner) if own else [talk("Filed", "Pelican?", "One.")]
    tidying.apply(owner, "delete", [filed.pk])
    assert imported(owner, file).added == 1
    monkeypatch.setattr(tidying, "UNDO", -tidying.UNDO)
    tidying.purge()
    assert (imported(owner, file).unchanged, Conversation.with_deleted.count()) == (1, 1)
