"""Tool calls, put together from their pieces.

In OpenAI's format a piece's `index` says which call it belongs to. Other servers leave it out or give every
call the same one, and their ids may be missing, repeated or new in each piece. So the arguments have a say
too: a call goes on while its JSON object is open.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from chatapp.core import limits
from chatapp.engine.model import Call, ModelError
from chatapp.providers.openai.surrogates import join_pairs

_STRUCTURE = re.compile(r'\\.?|["{}]', re.DOTALL)


class _Arguments:
    """JSON text that knows whether its object has closed, without being parsed again for each piece."""

    def __init__(self, text: str = "") -> None:
        self.length = 0
        self.closed = False
        self._pieces: list[str] = []
        self._depth = 0
        self._in_string = self._escaped = False
        self.add(text)

    def __str__(self) -> str:
        return join_pairs("".join(self._pieces))

    def add(self, text: str) -> None:
        if not text:
            return
        self.length += len(text)
        if self.length > limits.TOOL_ARGUMENT_CHARS:
            raise ModelError(
                f"The model's arguments for a tool are over {limits.TOOL_ARGUMENT_CHARS:,} characters."
            )
        self._pieces.append(text)
        marks = _STRUCTURE.findall(text, 1 if self._escaped else 0)
        self._escaped = marks[-1:] == ["\\"]
        for mark in marks:
            if mark == '"':
                self._in_string = not self._in_string
            elif mark in "{}" and not self._in_string:
                self._depth += 1 if mark == "{" else -1
                self.closed = self._depth == 0


@dataclass(frozen=True)
class _Piece:
    index: int | None
    id: str
    name: str
    arguments: str


@dataclass
class _Draft:
    id: str
    name: str
    arguments: _Arguments


class CallAssembly:
    def __init__(self) -> None:
        self._drafts: list[_Draft] = []
        self._by_index: dict[int, _Draft] = {}
        self._by_id: dict[tuple[int | None, str], _Draft] = {}

    def add(self, raw: dict[str, Any]) -> None:
        piece = _read_piece(raw)
        if not (piece.id or piece.name or piece.arguments):
            return
        draft = self._find(piece)
        if draft is None or _is_another_call(draft, piece):
            draft = self._begin(piece)
        if piece.name != draft.name:
            draft.name += piece.name
            if len(draft.name) > limits.NAME_CHARS:
                raise ModelError(f"The model called a tool by a name of over {limits.NAME_CHARS} characters.")
        if draft.arguments.closed and piece.arguments.lstrip().startswith("{"):
            draft.arguments = _Arguments()  # Sent again whole, or sent after a placeholder `{}`.
        draft.arguments.add(piece.arguments)

    def calls(self) -> list[Call]:
        if any(draft.arguments.length and not draft.name for draft in self._drafts):
            raise ModelError("The model called a tool without naming it.")
        return [Call(draft.name, str(draft.arguments)) for draft in self._drafts if draft.name]

    def _find(self, piece: _Piece) -> _Draft | None:
        if draft := self._by_id.get((piece.index, piece.id)):
            return draft
        if piece.index in self._by_index:
            return self._by_index[piece.index]
        if self._drafts and (piece.index is None or not (piece.id or piece.name)):
            return self._drafts[-1]
        return None

    def _begin(self, piece: _Piece) -> _Draft:
        if len(self._drafts) == limits.TOOL_CALLS_PER_ROUND:
            raise ModelError(f"The model made more than {limits.TOOL_CALLS_PER_ROUND} tool calls at once.")
        draft = _Draft(piece.id, "", _Arguments())
        self._drafts.append(draft)
        if piece.index is not None:
            self._by_index[piece.index] = draft
        if piece.id:
            self._by_id[piece.index, piece.id] = draft
        return draft


def _is_another_call(draft: _Draft, piece: _Piece) -> bool:
    if not (piece.name and draft.name):
        return False
    same_id = piece.id == draft.id != ""
    if piece.name != draft.name:
        # Before any arguments, and under the call's own id, this is the rest of its name.
        return bool(draft.arguments.length) or not (same_id or (draft.id and not piece.id))
    if same_id:
        opens = piece.arguments.lstrip().startswith("{")
        return opens and draft.arguments.closed and str(draft.arguments) not in ("{}", piece.arguments)
    if draft.arguments.closed:
        return bool(piece.id or piece.arguments.strip()) or not draft.id
    if draft.arguments.length:
        return False
    return bool(piece.id) and (not piece.arguments or _Arguments(piece.arguments).closed)


def _read_piece(raw: dict[str, Any]) -> _Piece:
    index, function = raw.get("index"), raw.get("function")
    if not isinstance(function, dict):
        function = {}
    return _Piece(
        index if isinstance(index, int) else None,
        str(raw["id"]) if isinstance(raw.get("id"), str | int) else "",
        function["name"] if isinstance(function.get("name"), str) else "",
        _as_text(function.get("arguments")),
    )


def _as_text(arguments: object) -> str:
    if arguments is None or isinstance(arguments, str):
        return arguments or ""
    try:
        return json.dumps(arguments, ensure_ascii=False)
    except RecursionError:
        raise ModelError("The model's arguments for a tool are nested too deeply.") from None
