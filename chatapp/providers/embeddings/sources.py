"""Which files a value of `CHATAPP_EMBEDDING_MODEL` stands for."""

import re
from dataclasses import dataclass
from pathlib import Path

from chatapp.core.text import shorten
from chatapp.providers.builtin.sources import REPO
from chatapp.providers.embeddings.embedder import CannotEmbed

DEFAULT = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
"""Where a model may keep them, best first."""


@dataclass(frozen=True)
class Source:
    folder: Path
    identity: str
    repo: str = ""
    """Where to fetch what the folder lacks."""


def weights_in(folder: Path) -> Path | None:
    return next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)


def source_for(choice: str, cache: Path) -> Source:
    try:
        folder = Path(choice).expanduser().absolute()
        if folder.is_dir():
            return _in_folder(folder)
    except (OSError, RuntimeError) as error:
        raise CannotEmbed(f"Its folder cannot be read: {shorten(str(error), 200)}") from None
    if re.fullmatch(REPO, choice, re.ASCII):
        return Source(cache / choice.replace("/", "--"), identity=choice, repo=choice)
    raise CannotEmbed(
        f"CHATAPP_EMBEDDING_MODEL is neither a folder nor a Hugging Face name such as {DEFAULT}."
    )


def _in_folder(folder: Path) -> Source:
    weights = weights_in(folder)
    if not (weights and (folder / TOKENIZER).is_file()):
        raise CannotEmbed(f"Its folder must hold {TOKENIZER} and one of {', '.join(WEIGHTS)}.")
    # Other weights under the same name are another model.
    stat = weights.stat()
    return Source(folder, identity=f"{weights} {stat.st_size} {stat.st_mtime_ns}")
