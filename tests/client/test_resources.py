import pytest

from chatapp.client import Client, Forbidden, Invalid, NotFound, TooLarge, Unauthorized
from chatapp.core import limits

pytestmark = pytest.mark.slow


def test_a_conversation_is_made_changed_read_in_pages_and_deleted(chat):
    made = chat.create_conversation(title="Plans", agent="ada")
    for question in ("One?", "Two?"):
        chat.send(question, conversation_id=made.id).wait()
    last = chat.conversation(made.id, turns=1)
    earlier = chat.conversation(made.id, before=last.before)
    assert [m.content for m in earlier.messages + last.messages] == ["One?", "OK.", "Two?", "OK."]
    assert chat.update_conversation(made.id, archived=True).agent == "ada"
    assert [each.title for each in chat.conversations(archived=True)] == ["Plans"]
    chat.delete_conversation(made.id)
    with pytest.raises(NotFound):
        chat.conversation(made.id)


def test_following_goes_on_from_a_cursor(chat):
    conversation = chat.create_conversation()
    chat.update_conversation(conversation.id, title="Renamed")
    assert next(chat.follow(conversation.id, conversation.seq)).title == "Renamed"
    with pytest.raises(Invalid, match="after"):
        next(chat.follow(conversation.id, 1000))


def test_lists_are_read_page_by_page(chat):
    names = ["assistant", "ada", "bob", "careful", "council", "team"]
    listed = [agent["name"] for agent in chat.items("agents", limit=2)]
    assert listed == [agent.name for agent in chat.agents()]
    assert [name for name in listed if name in names] == names


def test_any_route_can_be_called(chat):
    assert chat.request("put", "account/instructions", {"instructions": ""}) == {"instructions": ""}
    assert chat.request("GET", "/api/v1/choices")["models"] == ["scripted"]
    with pytest.raises(NotFound, match="no route"):
        chat.request("GET", "nothing")


def test_attachments_are_files_uploads_or_inline_texts(chat, script, tmp_path):
    (path := tmp_path / 'blå "notes".txt').write_text("From a file.")
    upload = chat.upload(b'{"from": "bytes"}', name="data.json")
    assert chat.upload(b"Odd.", name="a\n\udcff.txt").name == "a__.txt"
    assert chat.download(upload.id) == b'{"from": "bytes"}'
    run = chat.send("Read.", attachments=[path, upload, {"type": "log", "content": "From a log."}])
    assert [each.name for each in next(iter(run)).message.attachments] == [path.name, "data.json", "log.txt"]
    run.wait()
    assert all(words in str(script.requests[0]) for words in ("From a file.", '"bytes"', "From a log."))


def test_what_is_too_large_is_refused_with_its_limit(chat, tmp_path):
    with (path := tmp_path / "large.txt").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(TooLarge, match=r"large\.txt: a file holds up to 50 MB"):
        chat.upload(path)
    with pytest.raises(TooLarge, match="1,000,000"):
        chat.send("x" * (limits.MESSAGE_CHARS + 1))
    with pytest.raises(TooLarge, match="bytes"):
        chat.send("Read.", attachments=[{"content": "x" * limits.REQUEST_BYTES}])


def test_the_context_headers_go_with_every_request(site, chat):
    context = {"tenant_id": "default", "agent": "ada", "model": "scripted", "is_eval": True}
    with Client(site.url, site.service_token, user_id="søren", **context) as his:
        conversation = his.conversation(his.send("Hello.").wait().conversation_id)
    assert (conversation.agent, conversation.model, conversation.is_eval) == ("ada", "scripted", True)
    with Client(site.url, site.service_token, user_id="søren", session_id=conversation.id) as his:
        assert his.send("Again.").wait().conversation_id == conversation.id
    with Client(site.url, site.service_token, user_id="s%C3%B8ren") as another:
        assert list(another.conversations()) == []


def test_another_tenants_conversation_and_run_are_not_found(site, chat):
    run = chat.send("Mine.").wait()
    with Client(site.url, site.outsiders_token) as outsider:
        for attempt in (
            lambda: next(outsider.follow(run.conversation_id)),
            lambda: outsider.send("Hello.", conversation_id=run.conversation_id),
            lambda: outsider.cancel(run.run_id),
            lambda: outsider.turn(run.run_id),
            lambda: outsider.conversation("../agents"),
        ):
            with pytest.raises(NotFound):
                attempt()


def test_a_refusal_has_the_class_of_its_code_at_both_doors(site, relay):
    for kind, token, context in (
        (Unauthorized, "chatapp_wrong", {}),
        (Forbidden, site.token, {"user_id": "someone"}),
        (Invalid, site.token, {"headers": {"X-Is-Eval": "perhaps"}}),
    ):
        with Client(relay.url, token, **context) as chat:
            for attempt in (chat.agents, lambda: chat.send("Hello."), lambda: chat.send("x" * 1_000_000)):
                with pytest.raises(kind):
                    attempt()
    assert relay.connections <= 9  # None was tried again.


def test_a_misspelt_option_is_refused(chat):
    with pytest.raises(Invalid, match="conversation: there is no such field"):
        chat.send("Hello.", conversation="any")


def test_an_apis_base_url_and_a_number_for_an_id_will_do(site):
    for path in ("/v1", "/api/v1/"):
        with Client(site.url + path, site.service_token, user_id=7) as chat:
            assert chat.send("Hello.").wait().answer == "OK."
