import json
import re
import signal
import socket
import subprocess

import pytest

from chatapp.client import Client, events
from tests.client.terminal import Ask
from tests.client.watching import until
from tests.support.model_server import Call, Drop, Finish, Gate, Think

pytestmark = pytest.mark.slow
SUM = Call("calculate", expression="6 * 7")
CTRL_C, CTRL_D = "\x03", "\x04"


@pytest.fixture
def ask(site, relay, tmp_path):
    (home := tmp_path / "home").mkdir()
    yield (ask := Ask(relay.url, site.token, home))
    ask.close()
    assert list(home.iterdir()) == []


def question(script, number=-1):
    return [m["content"] for m in script.requests[number]["messages"] if m["role"] == "user"]


def test_a_pipe_gets_only_the_answer(ask, script):
    script.reply(Think("Hm."), "Let me check.", SUM)
    script.reply("It is 42.")
    work = 'Thinking…\nLet me check.\n→ calculate(expression="6 * 7")\n← calculate: 42\n'
    assert ask("What", "is", "-m", "scripted", "it?", "--", "-y") == (0, "It is 42.\n", work)
    assert question(script) == ["What is it? -y"]


def test_what_is_piped_in_follows_the_prompt_or_is_the_prompt(ask, script):
    assert ask("Summarise", piped="Blåbær.\n".encode()) == (0, "OK.\n", "")
    assert ask(piped="Alone.".encode("utf-16")) == (0, "OK.\n", "")
    assert [question(script, 0), question(script, 1)] == [["Summarise\n\nBlåbær.\n"], ["Alone."]]


def test_options_choose_the_agent_the_conversation_and_attachments(ask, script, tmp_path):
    (log := tmp_path / "job.log").write_text("ERROR disk full")
    script.reply(SUM)
    assert ask("-q", "-a", "ada", "-i", "Be curt.", "-f", log, "Why?") == (0, "OK.\n", "")
    assert ask("-c", "last", "And now?")[0] == 0
    assert all(
        each in str(script.requests[-1]) for each in ("You are Ada.", "Be curt.", "disk full", "And now?")
    )


def test_json_gives_each_event_on_a_line(ask, script):
    script.reply("Hi \x9b\x7f\u2028.")
    status, out, err = ask("--json", "Hello.")
    frames = [json.loads(line) for line in out.splitlines()]
    assert (status, err, out.isascii() and out.replace("\n", "").isprintable()) == (0, "", True)
    assert [frame["seq"] for frame in frames] == [1, 2, 3, 4, 5]
    assert (frames[2]["content"], frames[-1]["status"]) == ("Hi \x9b\x7f\u2028.", "completed")


def test_members_work_is_shown_under_their_names(ask, script):
    script.reply(Call("ask_agent", agent="ada", task="Multiply."))
    script.reply(SUM)
    script.reply("It makes\n42.")
    script.reply("Ada says 42.")
    status, out, err = ask("-a", "team", "6 times 7?")
    assert (status, out) == (0, "Ada says 42.\n")
    assert err.splitlines()[1:] == [
        '  ada: → calculate(expression="6 * 7")',
        "  ada: ← calculate: 42",
        "  ada: It makes 42.",
    ]


def test_a_councils_votes_are_shown(ask, script):
    def respond(body):
        may_vote = any(tool["function"]["name"] == "vote" for tool in body.get("tools", []))
        return [Call("vote", agent_id="agent2", reason="Exact.")] if may_vote else ["42."]

    script.respond = respond
    status, out, err = ask("-a", "council", "6 times 7?")
    assert (status, out) == (0, "42.\n")
    assert all(
        each in err for each in ("→ ada answers", "  bob: 42.", "a vote for agent2: Exact.", "bob wins")
    )


def test_a_failure_keeps_the_text_and_says_why(ask, script):
    script.reply("Half", Drop())
    script.reply("Long", Finish("length"))
    status, out, err = ask("Hello.")
    assert (status, out, len(err.splitlines())) == (1, "Half\n", 1)
    assert ask("Hello.") == (0, "Long\n", "The answer reached its length limit.\n")


@pytest.mark.parametrize(
    ("arguments", "piped", "status", "words"),
    [
        ([], b"", 2, "nothing to ask"),
        (["--token", "", "Hi"], b"", 4, "There is no token. Get one with `chatapp addtoken NAME`"),
        (["--token", "wrong", "Hi"], b"", 4, "Get one with `chatapp addtoken NAME`"),
        (["--url", "nowhere", "Hi"], b"", 2, "URL must look like"),
        (["-a", "nobody", "Hi"], b"", 1, "nobody"),
        (["-c", "17", "Hi"], b"", 1, "no such conversation"),
        (["-f", "absent.txt", "Hi"], b"", 1, "absent.txt: No such file"),
        (["Hi"], b"\x89PNG\0", 1, "not text"),
        pytest.param(["Hi"], b"y\n" * 2_500_000, 1, "over 1,000,000 characters", id="endless"),
    ],
)
def test_what_goes_wrong_is_one_line_and_a_status(ask, arguments, piped, status, words):
    got, out, err = ask(*arguments, piped=piped)
    assert (got, out, len(err.splitlines())) == (status, "", 1), err
    assert words in err


def test_without_a_server_it_says_how_to_start_one(ask):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        status, out, err = ask("--url", f"http://127.0.0.1:{reserved.getsockname()[1]}", "Hi")
    assert (status, out) == (3, "")
    assert "Connection refused. Start it with `chatapp serve`" in err


def test_it_is_listed_and_loads_no_django(ask, site):
    assert re.search(r"^  ask +Chat with", site.run("--help").stdout, re.MULTILINE)
    assert site.run("help", "ask").stdout.startswith("usage: chatapp ask")
    ask.env["PYTHONPROFILEIMPORTTIME"] = "1"
    status, _, imports = ask("Hello.")
    assert (status, "aiohttp" in imports, "django" in imports) == (0, True, False)


def test_with_no_terminal_a_call_is_denied_unless_all_are_approved(ask, script):
    script.reply(SUM)
    assert "--yes approves" in ask("-a", "careful", "6 times 7?")[2]
    assert "No one is at a terminal" in script.requests[-1]["messages"][-1]["content"]
    script.reply(SUM)
    assert "← calculate: 42" in ask("-a", "careful", "--yes", "6 times 7?")[2]


def test_a_closed_pipe_is_quiet_and_stops_the_run(ask, script):
    script.reply("One ", first := Gate(), "two ", second := Gate())
    process = ask.start("--stream", "Count.", stdin=subprocess.DEVNULL)
    assert process.stdout.read(4) == b"One "
    process.stdout.close()
    first.open()
    assert (process.wait(60), process.stderr.read()) == (141, b"")
    assert second.abandoned.wait(30)


def test_a_full_disk_is_named_and_a_closed_stream_is_no_failure(ask):
    def redirected(how):
        return ask.finish(ask.start("Hello.", before=["sh", "-c", f'"$@" {how}', "sh"]))

    full = "chatapp ask: The output cannot be written: No space left on device.\n"
    assert redirected(">/dev/full") == (1, "", full)
    assert redirected("2>&- <&-") == (0, "OK.\n", "")


def test_ctrl_c_stops_the_run(ask, script):
    script.reply("One ", gate := Gate())
    process = ask.start("--json", "Count.", stdin=subprocess.DEVNULL)
    while b"message_chunk" not in process.stdout.readline():
        pass
    process.send_signal(signal.SIGINT)
    status, out, err = ask.finish(process, None)
    assert (status, json.loads(out.splitlines()[-1])["status"], err) == (130, "cancelled", "Stopping…\n")
    assert gate.abandoned.wait(30)


def test_a_restart_leaves_one_whole_answer_in_the_pipe(install, model, tmp_path):
    model.reply("Half an ", Gate())
    model.reply("A whole answer.")
    with install(model) as site:
        token = site.add_user("owner")
        ask = Ask(site.start().url, token, tmp_path)
        with Client(site.url, token) as chat:
            conversation = chat.create_conversation()
            process = ask.start("-c", conversation.id, "Hello.", stdin=subprocess.DEVNULL)
            until(chat.follow(conversation.id, 0), events.MessageChunk)
        site.kill()
        assert process.stderr.readline().decode() == "The server does not answer. Trying again…\n"
        site.start()
        assert process.wait(60) == 0
        assert process.stdout.read() == b"A whole answer.\n"
        ask.close()


def test_a_terminal_gets_the_text_as_it_comes_and_no_control_characters(ask, script):
    script.reply(
        Think("\x1b[2J"), "One \x1b", gate := Gate(), "]0;title\x07\r\x9b\u202e", Call("\x1b[H", a="\x9b")
    )
    with ask.on_terminal("--thinking", "Count.") as terminal:
        terminal.shows("One ")
        gate.open()
        assert terminal.exit_status() == 0
    plain = re.sub("\x1b\\[(0|2|31)m", "", terminal.shown)
    assert plain.startswith("\\x1b[2J\nOne \\x1b]0;title\\x07\\x9b\\u202e\n→ ")
    assert plain.replace("\n", "").isprintable()
    assert re.search(r"\nOK\.\nTo go on: chatapp ask -c [-\w]{36}\n$", plain)


def test_a_chat_keeps_its_conversation_and_outlasts_ctrl_c(ask, script):
    script.reply("One ", gate := Gate())
    with ask.on_terminal() as terminal:
        for keys, answer in [
            ("Count.\n", "One "),
            (CTRL_C, "Stopping"),
            ("Two\\\nlines.\n", "OK."),
            ("/new\n", ""),
        ]:
            terminal.shows("" if keys == CTRL_C else "> ")
            terminal.type(keys)
            terminal.shows(answer)
        terminal.shows("> ")
        terminal.type("\x1b[200~Pasted\nlines.\x1b[201~\n")
        terminal.shows("OK.")
        terminal.shows("> ")
        terminal.type(CTRL_D)
        assert terminal.exit_status() == 0
    assert gate.abandoned.is_set()
    assert [question(script, 1), question(script, 2)] == [["Count.", "Two\nlines."], ["Pasted\nlines."]]


@pytest.mark.parametrize(
    ("typed", "results"),
    [(["y", ""], ["42", "denied"]), (["a"], ["42", "42"]), (["Too big", "n"], ["Too big", "denied"])],
)
def test_approvals_are_asked_on_the_terminal_even_in_a_pipe(ask, script, typed, results):
    script.reply(SUM)
    script.reply(SUM)
    with ask.on_terminal("-a", "careful", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as terminal:
        terminal.process.stdin.write(b"y\n")
        terminal.process.stdin.close()
        for keys in typed:
            terminal.shows('Allow calculate {"expression": "6 * 7"}?')
            terminal.type(keys + "\n")
        assert (terminal.exit_status(), terminal.process.stdout.read()) == (0, b"OK.\n")
    told = [m["content"] for m in script.requests[-1]["messages"] if m["role"] == "tool"]
    assert all(words in each for words, each in zip(results, told, strict=True))


def test_ctrl_c_at_an_approval_stops_the_run(ask, script):
    script.reply(SUM)
    with ask.on_terminal("-a", "careful", "6 times 7?") as terminal:
        terminal.shows("why not: ")
        terminal.type(CTRL_C)
        assert terminal.exit_status() == 130
    assert "Stopped before it returned" in terminal.shown


def test_the_last_conversation_is_never_an_evaluation(site, ask, script):
    ask("Mine.")
    with Client(site.url, site.token, is_eval=True) as tester:
        tester.send("A test.").wait()
    ask("-c", "last", "And now?")
    assert "Mine." in str(script.requests[-1])
