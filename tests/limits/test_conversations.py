"""Keeping, finding and sharing conversations."""

from datetime import timedelta

from django.utils import timezone

from chatapp import models
from tests.limits.table import case, trial, trials
from tests.support.trees import plant


def turns(count):
    return " ".join(f"Q{n} A{n}" for n in range(count))


@trials(
    "method, path, body",
    case("a title", ["core.limits.TITLE_CHARS"], "PATCH", "conversations/{id}", lambda n: {"title": "x" * n}),
    case(
        "`always_approved`",
        ["conversations.actions._MOST_APPROVED"],
        "PATCH",
        "conversations/{id}",
        lambda n: {"always_approved": [f"t{i}" for i in range(n)]},
    ),
    case(
        "a user's standing instructions",
        ["core.limits.INSTRUCTIONS_CHARS"],
        "PUT",
        "account/instructions",
        lambda n: {"instructions": "x" * n},
    ),
    case(
        "a rating's comment",
        ["conversations.feedback.COMMENT_CHARS"],
        "PUT",
        "messages/{A0}/feedback",
        lambda n: {"rating": "down", "comment": "x" * n},
    ),
    case("a folder's name", ["Folder.name"], "POST", "folders", lambda n: {"name": "x" * n}),
)
def test_a_field(door, most, method, path, body):
    conversation, messages = plant(door.user, turns(1))
    path = path.format(id=conversation, **messages)
    door.ok(method, path, body(most))
    door.refuses(method, path, body(most + 1))


@trial("a user's folders", "conversations.folders.MOST")
def test_folders(door, most):
    models.Folder.objects.bulk_create(models.Folder(user=door.user, name=n) for n in range(most - 1))
    door.ok("POST", "folders", {"name": "Last"})
    door.refuses("POST", "folders", {"name": "More"})


@trial("conversations in one action of the sidebar", "runs.tidying.MOST_AT_ONCE")
def test_tidying(door, most):
    owned = (models.Conversation(tenant=door.tenant, user=door.user) for _ in range(most + 1))
    ids = [str(each.pk) for each in models.Conversation.objects.bulk_create(owned)]
    door.refuses("POST", "sidebar", {"action": "pin", "ids": ids})
    assert door.ok("POST", "sidebar", {"action": "pin", "ids": ids[1:]})["count"] == most


@trial("undoing a deletion", "runs.tidying.UNDO")
def test_undoing(door, most):
    def deleted(seconds):
        conversation, _ = plant(door.user, turns(1))
        models.Conversation.objects.filter(pk=conversation).update(
            deleted_at=timezone.now() - timedelta(seconds=seconds)
        )
        return {"action": "restore", "ids": [conversation]}

    door.ok("POST", "sidebar", deleted(most - 120))
    door.refuses("POST", "sidebar", deleted(most + 1))


@trial("versions of a question or an answer", "runs.branches.MOST_VERSIONS")
def test_versions(door, most):
    _, messages = plant(door.user, *(f"Q{n}" for n in range(most - 1)))
    path, edit = f"messages/{messages['Q0']}/edit", {"content": "Better.", "wait": True}
    door.ok("POST", path, edit)
    door.refuses("POST", path, edit)


@trial("a page of a conversation", "conversations.snapshots.MOST_TURNS", "conversations.snapshots.CHARS")
def test_a_page(door, row):
    most, chars = row.values
    conversation, messages = plant(door.user, turns(most + 1))
    path = f"conversations/{conversation}?turns="
    door.refuses("GET", f"{path}{most + 1}")
    page = door.ok("GET", f"{path}{most}")
    assert (len(page["messages"]), page["before"]) == (2 * most, messages["Q1"])
    last = [messages[f"{role}{most}"] for role in "QA"]
    models.Message.objects.filter(pk__in=last).update(content="x" * (chars // 2))
    page = door.ok("GET", f"{path}{most}")
    assert ([each["id"] for each in page["messages"]], page["has_more"]) == (last, True)


@trial("a search, in messages or in a collection", "core.limits.SEARCH_CHARS")
def test_a_search(door, most):
    collection = door.ok("POST", "collections", {"name": "notes"})["id"]
    for path in ("conversations", "search", f"collections/{collection}/search"):
        door.ok("GET", path, params={"q": "x" * most})
        door.refuses("GET", path, params={"q": "x" * (most + 1)})


@trial("a search's different words; a word", "knowledge.terms.QUERY_TERMS", "knowledge.terms.TERM_CHARS")
def test_a_searchs_words(door, row):
    count, chars = row.values
    words = [f"word{n:02}" for n in range(count)]
    door.ask(" ".join([*words, "last", "y" * chars]))

    def finds(*query):
        return bool(door.ok("GET", "conversations", params={"q": " ".join(query)})["items"])

    assert [finds(*words[1:], "zz", "last"), finds(*words, "zz", "last")] == [False, True]
    assert [finds("y" * (chars - 1) + "z"), finds("y" * chars + "z")] == [False, True]


@trial("a shared link", "porting.shares.MESSAGES", "porting.shares.CHARS")
def test_a_link(door, row):
    messages, chars = row.values
    conversation, _ = plant(door.user, turns(messages // 2) + " Q")
    door.refuses("POST", f"conversations/{conversation}/shares", {})
    conversation, _ = plant(door.user, turns(3))
    models.Message.objects.filter(conversation=conversation).update(content="x" * (chars // 6))
    door.refuses("POST", f"conversations/{conversation}/shares", {})


@trials(
    "held",
    case(
        "a conversation's links",
        ["porting.shares.LINKS_PER_CONVERSATION"],
        lambda n, own, other, size: [(own, size)] * (n - 2),
    ),
    case(
        "a user's links",
        ["porting.shares.LINKS_PER_USER"],
        lambda n, own, other, size: [(other, size)] * (n - 2),
    ),
    case(
        "those links together",
        ["porting.shares.CHARS_PER_USER"],
        lambda n, own, other, size: [(other, n - 2 * size)],
    ),
)
def test_links(door, most, held):
    own, other = (plant(door.user, turns(1))[0] for _ in range(2))
    door.ok("POST", path := f"conversations/{own}/shares", {})
    size = models.Share.objects.get(conversation=own).chars
    models.Share.objects.bulk_create(
        models.Share(conversation_id=key, chars=chars) for key, chars in held(most, own, other, size)
    )
    door.ok("POST", path, {})
    door.refuses("POST", path, {})


@trial("reading one link, in each process", "porting.shares_reading.READ_CHARS_A_MINUTE")
def test_reading_a_link(door, most):
    conversation, _ = plant(door.user, turns(1))
    door.ok("POST", f"conversations/{conversation}/shares", {})
    links = models.Share.objects.filter(conversation=conversation)
    links.update(chars=most // 2)
    for _ in range(2):
        door.ok("GET", path := f"shared/{links.get().key}")
    door.refuses("GET", path)
