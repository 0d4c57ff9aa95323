"""The benchmarks check the page's answers with the renderer, in a process where Django is not set up."""

import os
import subprocess
import sys

from benchmarks.processes import ROOT

CHECK = """
import benchmarks.__main__, benchmarks.profile
from benchmarks.doors import PageDoor
print(PageDoor("page", None, "/", {}).shows([], ["- [x] labelled\\n\\n```python\\npass\\n```"]))
"""


def test_an_answer_that_never_arrived_is_noticed():
    env = {key: value for key, value in os.environ.items() if not key.startswith("DJANGO_")}
    result = subprocess.run([sys.executable, "-c", CHECK], cwd=ROOT, env=env, capture_output=True, text=True)
    assert result.stdout.strip() == "False", result.stderr
