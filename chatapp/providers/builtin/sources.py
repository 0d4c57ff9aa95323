"""Which models a value of `CHATAPP_LOCAL_MODEL` stands for, and where their files are kept."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import platformdirs

from chatapp.providers.builtin.status import CannotRun

PREFERRED = "Qwen/Qwen3-1.7B-GGUF"
PREFERRED_FILE = "Qwen3-1.7B-Q8_0.gguf"
FALLBACK = "HuggingFaceTB/SmolLM2-360M-Instruct"
CHOICE_CHARS = 1_000
WEIGHTS = "model.safetensors"
REPO = r"\w[\w.-]{0,95}/\w[\w.-]{0,95}"

_HUB_NAME = re.compile(rf"(?P<repo>{REPO})(?::(?P<file>.+\.gguf))?", re.ASCII)


@dataclass(frozen=True)
class Source:
    name: str
    path: str
    """The GGUF file to serve. If it is missing, it is made from `repo` or `folder`."""
    repo: str = ""
    file: str = ""
    """The file to take from `repo`. If empty, the repository's listing decides."""
    folder: str = ""

    def is_on_disk(self) -> bool:
        return Path(self.path).is_file()


def default_cache() -> Path:
    return platformdirs.user_cache_path("chatapp") / "models"


def sources_for(choice: str, cache: Path) -> list[Source]:
    """The models to try, best first."""
    if choice == "off":
        raise CannotRun("No model is configured, and the built-in one is off (CHATAPP_LOCAL_MODEL=off).")
    if len(choice) > CHOICE_CHARS:
        raise CannotRun(f"CHATAPP_LOCAL_MODEL is longer than {CHOICE_CHARS:,} characters.")
    if not choice:
        return [_on_hub(PREFERRED, "", cache), _on_hub(FALLBACK, "", cache)]
    path = Path(choice).expanduser().absolute()
    if path.is_dir():
        return [_in_folder(path, cache)]
    if path.is_file():
        return [Source(path.stem, str(path))]
    if (match := _HUB_NAME.fullmatch(choice)) and not match["repo"].endswith(".gguf"):
        return [_on_hub(match["repo"], match["file"] or "", cache)]
    raise CannotRun(
        f"CHATAPP_LOCAL_MODEL is “{choice}”, which is not a file, a folder or a Hugging Face name "
        f"such as {PREFERRED}."
    )


def _on_hub(repo: str, file: str, cache: Path) -> Source:
    if repo == PREFERRED:
        file = file or PREFERRED_FILE
    name = re.sub(r"(?i)-gguf$", "", PurePosixPath(repo).name)
    path = cache / repo.replace("/", "--") / quote(file or f"{name}.gguf", safe="")
    return Source(name, str(path), repo=repo, file=file)


def _in_folder(folder: Path, cache: Path) -> Source:
    match sorted(folder.glob("*.gguf")):
        case [only]:
            return Source(only.stem, str(only))
        case [] if (folder / WEIGHTS).is_file():
            # Changed weights get a new name, so they are converted again.
            stat = (folder / WEIGHTS).stat()
            key = hashlib.sha256(repr((folder, stat.st_size, stat.st_mtime_ns)).encode()).hexdigest()[:16]
            return Source(folder.name, str(cache / f"local-{key}" / "model.gguf"), folder=str(folder))
        case []:
            raise CannotRun(f"The folder {folder} holds neither a .gguf file nor {WEIGHTS}.")
        case _:
            raise CannotRun(f"The folder {folder} holds several .gguf files. Set CHATAPP_LOCAL_MODEL to one.")
