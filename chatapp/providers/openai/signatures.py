"""The signed thinking that rides along in OpenRouter's chunks and in those of Gemini's compatible API."""

from typing import Any

from pydantic import BaseModel, ValidationError

from chatapp.core import limits
from chatapp.providers.memos import Memos

_GROWING = ("text", "summary")


class Signed(BaseModel):
    details: list[dict[str, Any]] = []
    """OpenRouter's `reasoning_details`."""
    signature: str = ""
    """Gemini's, which belongs to the first call."""


def recall(memos: Memos | None, memo: str) -> Signed | None:
    try:
        return Signed.model_validate(memos.read(memo)) if memos and memo else None
    except ValidationError:
        return None


class Signatures:
    def __init__(self) -> None:
        self._signed = Signed()
        self._room = 8 * limits.MESSAGE_CHARS

    def add_detail(self, piece: dict[str, Any]) -> None:
        """One block of thinking comes as many pieces, and its signature holds only for the whole."""
        self._room -= sum(len(value) if isinstance(value, str) else 1 for value in piece.values()) + 1
        if self._room < 0:
            return
        details = self._signed.details
        key = next((key for key in _GROWING if piece.get("type") == f"reasoning.{key}"), None)
        last = details[-1] if details else {}
        if key and not last.get("signature") and all(last.get(k) == piece.get(k) for k in ("type", "index")):
            text = f"{last.get(key) or ''}{piece.get(key) or ''}"
            last.update({name: value for name, value in piece.items() if value}, **{key: text})
        else:
            details.append(dict(piece))

    def add_call(self, piece: dict[str, Any]) -> None:
        match piece.get("extra_content"):
            case {"google": {"thought_signature": str(signature)}} if not self._signed.signature:
                self._signed.signature = signature

    def kept(self) -> dict[str, Any]:
        return {key: value for key, value in self._signed if value} if self._room >= 0 else {}
