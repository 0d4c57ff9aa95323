"""ls, grep, read and search, called as a run calls them."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chatapp.engine import Passage, RunContext, ToolError, ToolResult, citations
from chatapp.knowledge import collections
from chatapp.models import Agent, Conversation, Group
from chatapp.models.transactions import borrow
from chatapp.tools import documents
from chatapp.tools.documents import matching, reading
from tests.support import pdfs
from tests.support.documents import add, stock

LEAVE = "# Leave\n\nStaff get 25 days of leave.\n\nContractors get no paid leave.\n"


@pytest.fixture
def handbook(transactional_db, owner):
    collection = collections.create(owner.tenant_id, "handbook", description="How we work.")
    stock(collection, {"policies/leave.md": LEAVE, "policies/old/pay.txt": "Paid monthly.\n", "a.md": "Hi\n"})
    assistant(owner).collections.add(collection)
    return collection


def assistant(user):
    return Agent.objects.get(tenant=user.tenant, name="assistant")


@pytest.fixture
def call(owner):
    async def call(name, user=owner, conversation_id=None, **arguments):
        context = RunContext(user_id=user.pk, agent="assistant", conversation_id=conversation_id)
        try:
            result = await getattr(documents, name).call(arguments, context)
        except ToolError as error:
            return f"failed: {error}"
        if isinstance(result, ToolResult):
            return f"{citations.for_model(result.passages)}\n\n{result.text}".replace("[0] ", "").strip()
        return result

    return call


async def test_ls_lists_collections_then_folders_then_documents(handbook, call):
    assert await call("ls") == await call("ls", path="/") == "handbook/ (3 documents) How we work."
    assert await call("ls", path="handbook") == "handbook/policies/ (2 documents)\nhandbook/a.md (1 line)"
    assert await call("ls", path="./handbook/policies/") == (
        "handbook/policies/old/ (1 document)\nhandbook/policies/leave.md (5 lines)"
    )


async def test_a_document_that_cannot_be_read_yet_or_at_all_says_so(handbook, call):
    await borrow(stock, handbook, {"broken.pdf": b"%PDF-1.4 rubbish"})
    await borrow(add, handbook, "new.md", "Soon.")
    listed = await call("ls", path="handbook")
    assert "broken.pdf (could not be read: " in listed
    assert "new.md (is still being read)" in listed
    assert await call("read", path="handbook/new.md") == "failed: handbook/new.md is still being read"


async def test_a_wrong_path_is_told_the_right_one(handbook, call):
    assert "Did you mean handbook/policies/leave.md?" in await call("read", path="leave.md")
    assert "A path begins with a collection: handbook." in await call("ls", path="handbook/Policies")
    assert "There is no" in await call("read", path="handbook/../../etc/passwd")
    assert "read with start=3." in await call("read", path="handbook/policies/leave.md:3-5")
    assert "takes no pattern" in await call("grep", pattern="a", path="handbook/*.md")
    assert await call("ls", path="handbook/**/*") == await call("ls", path="handbook")
    assert "That is a folder" in await call("read", path="handbook/policies")


async def test_grep_gives_each_matching_line_with_its_path_and_number(handbook, call):
    assert await call("grep", pattern="PAID") == (
        "handbook/policies/leave.md:5: Contractors get no paid leave.\n\n"
        "handbook/policies/old/pay.txt:1: Paid monthly."
    )
    assert await call("grep", pattern="^paid", path="handbook/policies/leave.md") == "No line matches."
    assert "Not a valid regular expression" in await call("grep", pattern="(")


@pytest.mark.parametrize("pattern", [r"^\s*Contractors", r"[^#]*no paid", r"\W*contractors.*\s*"])
async def test_grep_shows_no_line_that_matches_only_with_the_next(handbook, call, pattern):
    found = await call("grep", pattern=pattern)
    assert found == "handbook/policies/leave.md:5: Contractors get no paid leave."


async def test_grep_finds_a_phrase_across_the_chunks_of_one_long_line(handbook, call):
    words = [f"w{number}" for number in range(600)]
    await borrow(stock, handbook, {"long.txt": "first\n" + " ".join(words) + "\n"})
    found = await call("grep", pattern="w1 w2 .* w598 w599")
    assert found.startswith("handbook/long.txt:2: w0 w1 w2")
    assert len(found) < matching.LINE_CHARS + 50


async def test_grep_stops_at_its_limits_and_says_so(handbook, call, monkeypatch):
    await borrow(stock, handbook, {"many.txt": "match\n" * 3000, "slow.txt": "a" * 60 + "!\n"})
    found = await call("grep", pattern="match")
    assert found.count("many.txt:") == matching.MATCHES
    assert "first 50 matches" in found
    monkeypatch.setattr(matching, "SECONDS", 0.2)
    assert "stopped after 0.2 seconds" in await call("grep", pattern=r"^(a|aa)+\1$", path="handbook/slow.txt")


async def test_read_gives_a_range_and_says_what_remains(handbook, call):
    await borrow(stock, handbook, {"n.txt": "".join(f"line {n}\n" for n in range(1, 501))})
    assert await call("read", path="handbook/n.txt", start=10, lines=2) == (
        "handbook/n.txt:10-11\nline 10\nline 11\n\n"
        "That was lines 10-11 of 500. 489 remain: read on with start=12."
    )
    assert (await call("read", path="handbook/n.txt")).endswith("300 remain: read on with start=201.")
    assert (await call("read", path="handbook/n.txt", start=499)).endswith("The document ends here.")
    assert await call("read", path="handbook/n.txt", start=501) == "failed: The document ends at line 500."


async def test_reading_on_as_told_gives_all_of_a_huge_line_once(handbook, call):
    words = [f"w{number}" for number in range(9000)]
    await borrow(stock, handbook, {"long.txt": f"start\n{' '.join(words)}\nw9000\n"})
    seen, onward = [], {"start": "1"}
    while onward:
        result = await call("read", path="handbook/long.txt", **onward)
        assert len(result) < reading.CHARS + 500
        seen += re.findall(r"w\d+", result)
        onward = dict(re.findall(r"(start|column)=(\d+)", result))
    assert seen == [*words, "w9000"]


@settings(max_examples=200)
@given(st.lists(st.text("ab\n", min_size=1, max_size=6), min_size=1), st.integers(1, 6), st.integers(0, 4))
def test_a_range_holds_exactly_its_lines_however_the_text_is_chunked(texts, first, more):
    whole, line, chunks = "".join(texts), 1, []
    for text in texts:
        chunks.append(Passage(path="p", text=text, first_line=line, last_line=line + text[:-1].count("\n")))
        line += text.count("\n")
    last = first + more
    overlapping = [each for each in chunks if each.last_line >= first and each.first_line <= last]
    got = "".join(passage.text for passage, _ in reading._clipped(overlapping, first, last, 1))
    assert got.replace("\n", "") == "".join(whole.split("\n")[first - 1 : last])


async def test_a_passage_of_a_pdf_names_its_page(handbook, call):
    await borrow(stock, handbook, {"r.pdf": pdfs.pdf("Introduction", "The budget is 12 million")})
    assert "(page 2): The budget is 12 million" in await call("grep", pattern="budget")
    assert "(page 2" in await call("search", query="What is the budget?")


async def test_search_says_when_it_finds_nothing_and_when_full_text_serves_alone(handbook, call):
    found = await call("search", query="contractors' leave")
    assert found.startswith("handbook/policies/leave.md:1-5 (Leave)")
    assert "Only the words are searched" in found
    assert (await call("search", query="zebra")).startswith("Nothing was found.")


async def test_the_tools_see_only_what_both_the_agent_and_the_user_may_read(
    handbook, owner, teammate, outsider, call
):
    def furnish():
        secret = {"s.md": "The password is swordfish."}
        board = collections.create(owner.tenant_id, "board")
        Group.objects.create(tenant=owner.tenant, name="directors").members.add(teammate)
        collections.update(board, groups=["directors"])
        assistant(owner).collections.add(board)
        theirs = collections.create(outsider.tenant_id, "handbook")
        assistant(outsider).collections.add(theirs)
        conversation = Conversation.objects.create(tenant=owner.tenant, user=owner)
        unchosen = collections.create(owner.tenant_id, "unchosen")
        personal = collections.create(owner.tenant_id, "notes", owner=teammate)
        for each in (board, theirs, unchosen, personal, collections.of_conversation(conversation)):
            stock(each, secret)
        return conversation.pk

    conversation_id = await borrow(furnish)
    assert await call("ls") == "handbook/ (3 documents) How we work."
    assert await call("grep", pattern="swordfish") == "No line matches."
    assert "swordfish" not in await call("search", query="password")
    for folder in ("board", "unchosen", "~notes", "attachments", "handbook"):
        assert (await call("read", path=f"{folder}/s.md")).count("s.md") == 1

    assert re.findall(r"^\S+", await call("ls", user=teammate), re.M) == ["board/", "handbook/", "~notes/"]
    assert "attachments/" in await call("ls", conversation_id=conversation_id)
    assert "attachments/" not in await call("ls", user=teammate, conversation_id=conversation_id)
    assert await call("ls", user=outsider) == "handbook/ (1 document)"
