"""The examples of docs/agents.md."""

import re
from pathlib import Path

from django.core.management import call_command

MANUAL = (Path(__file__).parents[2] / "docs" / "agents.md").read_text("utf-8")


def block(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_the_agent_file_loads_as_shown(transactional_db, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("agents.yaml").write_text(block("yaml"))
    command, output = block("console").split("\n", 1)
    call_command(*command.removeprefix("$ chatapp").split())
    assert capsys.readouterr().out == output

    call_command("exportagents", "office")
    assert re.findall("(?m)^name: (.*)", capsys.readouterr().out) == ["office", "bookkeeper", "poet"]
