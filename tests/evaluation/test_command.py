import io
import json
import subprocess

import pytest
from django.core.management import CommandError, call_command

from chatapp.evaluation import foreground
from chatapp.models import Run
from tests.admin.pages import ask
from tests.support.model_server import Gate, Refuse

CASES = """
name: basics
cases:
  - question: Say OK
    checks: [contains: OK]
  - question: Say yes
    checks: [contains: yes]
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "cases.yaml").write_text(CASES)
    return path


@pytest.fixture
def evaluate(transactional_db, endpoint, monkeypatch):
    monkeypatch.setattr(foreground, "PATIENCE_SECONDS", 0)

    def evaluate(*arguments):
        out = io.StringIO()
        try:
            call_command("evaluate", *arguments, stdout=out)
        except SystemExit as end:
            return end.code, out.getvalue()
        return 0, out.getvalue()

    return evaluate


def test_with_no_server_it_does_the_work_and_leaves_other_runs_alone(evaluate, endpoint, file, owner):
    waiting = ask(owner, "For the server")
    endpoint.respond = lambda body: ["OK\x1b[2J"]
    assert evaluate(file) == (
        1,
        "basics on assistant, version 1\n"
        "  pass    Say OK\n"
        "  FAIL    Say yes\n"
        "            failed: Contains “yes”.\n"
        "            answer: OK\\x1b[2J\n"
        "1 of 2 passed, 1 failed.\n",
    )
    assert Run.objects.get(conversation=waiting).status == "queued"
    assert evaluate("basics", "--min-pass", "50")[0] == 0

    endpoint.reply(Refuse(400))
    status, printed = evaluate("--json", "--min-pass", "0")
    report = json.loads(printed)
    assert (status, report["passed"], report["evaluations"][0]["errors"]) == (2, False, 1)

    for arguments in (["basic"], ["missing.yaml"], ["--agent", "nobody"], ["--tenant", "none"]):
        with pytest.raises(CommandError, match=arguments[-1]) as refusal:
            evaluate(*arguments)
        assert refusal.value.returncode == 2


def test_beside_a_server_the_server_answers_and_a_signal_stops_it(install, model, file):
    with install(model) as site:
        site.start()
        del site.env["CHATAPP_MODEL_BASE_URL"], site.env["CHATAPP_MODEL"]
        model.respond = lambda body: ["OK, yes."]
        assert "2 of 2 passed" in site.run("evaluate", file).stdout

        gate = Gate()
        model.respond = lambda body: [gate]
        command = [*site.program, "evaluate"]
        with subprocess.Popen(command, env=site.env, stderr=subprocess.PIPE, text=True) as process:
            assert gate.reached.wait(60)
            process.terminate()
            assert (process.wait(30), process.stderr.read()) == (
                2,
                "CommandError: The evaluation was stopped.\n",
            )
        assert gate.abandoned.wait(30)
