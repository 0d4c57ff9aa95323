"""The kinds of text that a shield can remove without being given a pattern. Each is found in linear time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

# Not every letter: Chinese and Japanese put no space between a word and an address.
_LETTER = r"\p{Latin}\p{Greek}\p{Cyrillic}\p{M}"
_LOCAL = rf"[{_LETTER}\d._%+'-]"
_DOMAIN = rf"(?:[{_LETTER}\d-]{{1,63}}+\.){{1,10}}[{_LETTER}]{{2,}}+"
_GAP = r"[\p{Zs}.\u2010-\u2015-]"
_NO_DIGIT_BEFORE, _NO_DIGIT_AFTER = r"(?<!\d|\d\.)", r"(?!\d)"
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # In JSON, a line may begin after the letter of "\n".
_VALUE = r"""[^\s"'\\,;()\[\]<>]"""
_TOKEN = r"[A-Za-z0-9_-]"


@dataclass(frozen=True)
class Preset:
    label: str
    mark: str
    """What stands in its place."""
    patterns: tuple[str, ...]
    confirms: Callable[[str], bool] = bool


def _is_card_number(text: str) -> bool:
    """It begins as an issuer's does, and its check digit is right."""
    digits = [int(each) for each in text if each.isdecimal()]
    weighted = (sum(divmod(2 * d, 10)) if at % 2 else d for at, d in enumerate(reversed(digits)))
    return 2 <= digits[0] <= 6 and sum(weighted) % 10 == 0


_CARDS = (
    rf"\d{{4}}(?:{_GAP}\d{{4}}){{3}}",
    rf"\d{{4}}(?:{_GAP}\d{{4}}){{3}}{_GAP}\d{{3}}",
    rf"\d{{13,19}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}",
)
_KEYS = (
    rf"(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xai-|gsk_|hf_|npm_|pypi-|AIza"
    rf"|chatapp_)(?={_TOKEN}{{0,80}}?(?:\d|[a-z][A-Z])){_TOKEN}{{20,}}+",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    rf"(?<!{_TOKEN}-|_)eyJ{_TOKEN}{{8,4000}}+\.{_TOKEN}{{8,}}+\.{_TOKEN}*+",
    r"(?i:bearer) \K[A-Za-z0-9._~+/=-]{20,}+",
)
_ASSIGNED = (
    r"""(?i:api[_ -]?key|access[_-]?key|secret(?:[_-]?key)?|token|passw(?:or)?d)"""
    r"""\\?["']?[ \t]{0,9}[:=][ \t]{0,9}\\?["']?\K"""
    rf"(?={_VALUE}{{0,80}}?\d){_VALUE}{{8,}}+"
)

PRESETS: Mapping[str, Preset] = {
    "email": Preset(
        "E-mail addresses",
        "[e-mail address removed]",
        (rf"(?:\G|(?<!{_LOCAL}))[.']*+\K{_LOCAL}++@{_DOMAIN}",),
    ),
    "card": Preset(
        "Card numbers",
        "[card number removed]",
        tuple(f"{_NO_DIGIT_BEFORE}(?:{shape}){_NO_DIGIT_AFTER}" for shape in _CARDS),
        _is_card_number,
    ),
    "key": Preset(
        "Keys, tokens and passwords",
        "[key removed]",
        (
            f"{_WORD_START}(?:{'|'.join(_KEYS)})",
            _ASSIGNED,
            r"://[^\s/:@]{1,200}+:\K[^\s/@]{1,200}+(?=@)",
            # To the end of the text, if it was cut off.
            r"-----BEGIN [A-Z ]{0,40}PRIVATE KEY[A-Z ]{0,9}-----(?s:.*?)(?:-----END [A-Z ]{1,60}-----|\Z)",
        ),
    ),
}
