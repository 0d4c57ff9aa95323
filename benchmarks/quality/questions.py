"""The model-labelled questions, and the documents that they are about."""

from dataclasses import dataclass
from pathlib import Path

import yaml

SETS = ("report", "validation", "tuning")
SUFFIX = ".rst.txt"
MANUAL = "python"
SMALL = {name: Path(__file__).with_name(name) for name in ("handbook", "translated")}
"""Collections of a few short files, and their folders."""
_ELSEWHERE = {
    "in_handbook": "handbook",
    "not_in_handbook": "handbook",
    "greeting": "handbook",
    "in_translation": "translated",
    "not_in_translation": "translated",
}
_HOWTOS = "logging regex sockets sorting unicode"
_MODULES = """
    argparse asyncio-task collections configparser csv dataclasses datetime exceptions functools hashlib
    itertools json pathlib pickle random shutil sqlite3 subprocess tempfile threading venv zipfile
"""
_SELECTION = [
    "tutorial/*",
    "faq/*",
    "using/cmdline",
    *(f"howto/{name}" for name in _HOWTOS.split()),
    *(f"library/{name}" for name in _MODULES.split()),
]


@dataclass(frozen=True)
class Question:
    kind: str
    ask: str
    after: str | None = None
    """The question before it in the conversation."""
    document: str | None = None
    phrase: str | None = None
    """Words that the answering passage holds. Without them, the documents have no answer."""

    @property
    def collection(self) -> str:
        return _ELSEWHERE.get(self.kind, MANUAL)

    @property
    def turns(self) -> list[str]:
        return [self.after, self.ask] if self.after else [self.ask]

    def is_answered_by(self, path: str, text: str) -> bool:
        return path.partition(".")[0] == self.document and str(self.phrase) in " ".join(text.split())


def load(name: str) -> list[Question]:
    kinds = yaml.safe_load(Path(__file__).with_name(f"{name}.yaml").read_bytes())
    return [Question(kind, **fields) for kind, entries in kinds.items() for fields in entries]


def documents(corpus: Path) -> list[Path]:
    """None, unless the whole selection is there."""
    found = [sorted(corpus.glob(pattern + SUFFIX)) for pattern in _SELECTION]
    return [file for files in found for file in files] if all(found) else []
