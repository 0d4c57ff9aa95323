from io import StringIO
from pathlib import Path

import pytest
from django.core.management import call_command


@pytest.fixture
def loadagents(transactional_db, tmp_path, monkeypatch):
    """Run the command on one file for each text, and return the lines that it prints."""
    monkeypatch.chdir(tmp_path)

    def run(*texts, **options):
        names = [f"{number}.yaml" for number, _ in enumerate(texts, 1)]
        for name, text in zip(names, texts, strict=True):
            Path(name).write_bytes(text.encode())
        call_command("loadagents", *names, stdout=(output := StringIO()), **options)
        return output.getvalue().splitlines()

    return run


@pytest.fixture
def endpoint(settings):
    settings.MODEL_BASE_URL = "http://127.0.0.1:1/v1"
    settings.MODEL_NAME = "small"
