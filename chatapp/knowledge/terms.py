"""Text as the full-text index sees it. Both databases are given these terms, so both find the same.

What is indexed keeps the terms that it was given: a change here needs a migration that indexes it anew.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import regex
import Stemmer

TERM_CHARS = 64
QUERY_TERMS = 48

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any anything are aren as at be because been before being both but
    by can could d did didn do does doesn doing don each else for from had has have having he her here him his
    how i if in into is isn it its just ll m many may me might much must my no nor not of on only or our ours
    please re s shall she should so some something such t tell than that the their them then there these they
    this those to too us ve very was wasn we were what when where whether which while who whom whose why will
    with would you your yours
    """.split()  # noqa: SIM905
)

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]+"
_JOINED = r"({0}(?:(?:[-./]|[_.]+|::){0})*)"
_TOKEN = regex.compile(f"({UNSPACED}+)|{_JOINED.format(_WORD)}", regex.V1)
_ASCII_TOKEN = re.compile(f"(){_JOINED.format('[a-z0-9]+')}")  # The same, several times as fast.
_JOINT = regex.compile(r"[-./_:]+")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;]*+[A-Za-z]")  # The colours in a log.
_HAN = regex.compile(r"\p{Han}")
_QUOTED = regex.compile(r"[`\"“](\w+)[`\"”]|\b(\p{Lu}{2,})\b")
# Accents, Hebrew's and Arabic's vowel marks, and what is invisible. Other scripts' marks make other words.
_IGNORED = regex.compile(r"[\u0300-\u036f\u0591-\u05bd\u064b-\u0655\p{Default_Ignorable_Code_Point}]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def of_text(text: str) -> list[str]:
    """With repeats, and with stop words, for the query that has nothing else."""
    terms: list[str] = []
    for unspaced, word in _tokens(text):
        if unspaced:
            terms += [*unspaced, *_pairs(unspaced)]
        elif word.isalnum():
            terms.append(stem(word))
        else:
            parts = _JOINT.split(word)
            terms += [*map(stem, parts), *_compounds(parts)]
    return terms


def of_query(query: str) -> list[str]:
    return telling(query) or list(dict.fromkeys(of_text(query)))[:QUERY_TERMS]


def telling(query: str) -> list[str]:
    """The query's terms less its stop words, unless they are stressed."""
    ignored = STOP_WORDS - stressed(query)
    terms: list[str] = []
    for unspaced, word in _tokens(query):
        if unspaced:
            # Where words end is unknown. A single ideograph may be one; a single kana or letter hardly is.
            terms += [*_pairs(unspaced), *_HAN.findall(unspaced)] if len(unspaced) > 1 else [unspaced]
        else:
            parts = _JOINT.split(word)
            terms += [*(stem(part) for part in parts if part not in ignored), *_compounds(parts)]
    terms = list(dict.fromkeys(terms))
    # The question stands before what was pasted with it, or after.
    half = QUERY_TERMS // 2
    return terms if len(terms) <= QUERY_TERMS else terms[:half] + terms[-half:]


def stressed(query: str) -> set[str]:
    """Its words in quotes or in capitals, which are meant however common they are: `with`, IT."""
    marked = (quoted or ("" if query.isupper() else loud) for quoted, loud in _QUOTED.findall(query))
    return {word.lower() for word in marked if word}


def words(text: str) -> list[str]:
    """Not stemmed, and with no compounds."""
    found: list[str] = []
    for unspaced, word in _tokens(text):
        if unspaced:
            found += [*unspaced, *_pairs(unspaced)]
        elif word.isalnum():
            found.append(word[:TERM_CHARS])
        else:
            found += [part[:TERM_CHARS] for part in _JOINT.split(word)]
    return found


def folded(text: str) -> str:
    """Without case and accents."""
    if text.isascii():
        return text.lower()
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def _tokens(text: str) -> list[tuple[str, str]]:
    """Each is a run of a script without spaces, or a word with whatever is joined to it."""
    text = _TERMINAL_CODE.sub(" ", text)
    return (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(folded(text))


def stem(word: str) -> str:
    return _stem_of_short(word[:TERM_CHARS])


@lru_cache(2**14)
def _stem_of_short(word: str) -> str:
    stemmed: str = Stemmer.Stemmer("english", 0).stemWord(word)  # Threads cannot share one.
    return stemmed


def _pairs(characters: str) -> Iterator[str]:
    return map("".join, pairwise(characters))


def _compounds(parts: list[str]) -> list[str]:
    """`os.path.join` whole, and in pairs, by which `path.join` finds it."""
    groups = [*pairwise(parts), *([parts] if len(parts) > 2 else [])]
    return ["_".join(group)[:TERM_CHARS] for group in groups]
