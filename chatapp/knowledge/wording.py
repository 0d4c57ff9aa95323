"""Which of a question's terms name a subject, as far as its wording shows.

A collection's own counts cannot tell: in three short files, "use" is as rare as "garage".
"""

from collections.abc import Iterable
from dataclasses import dataclass

import regex

from chatapp.knowledge import terms

_VERBS = """
    add allow apply ask become begin believe bring call change check choose come consider continue describe
    end exist expect explain feel find follow get give go happen hear help hold hope include keep know learn
    let like look lose make mean mention need offer provide put remember require say see seem show start stay
    stop suggest suppose take talk think try turn understand use want wish wonder work
"""
_NOUNS = """
    answer case company day detail difference example fact idea issue kind lot matter minute moment month
    morning night number part person place point policy problem question reason result rule situation thing
    time type way week world year
"""
_OTHERS = """
    able above across actually advice against ago almost along already always another anybody anyone anyway
    anywhere around available away back bad below best better between big came cheap correct different done
    down during easy either enough even ever every everybody everyone everything exactly expensive far few
    first found free full gave general getting given gone good got great hard high however important info
    information instead knew known large last late later least less little long lost low made mandatory maybe
    meant more most necessary never new next nice nobody nothing now off often old once one other out over
    own people per perhaps possible quick quite rather real really right safe said same saw second seen set
    several short simple since small somebody someone somewhere soon still stuff sure taken though thought
    three through today together told tomorrow tonight took two under unless until up usual usually via well
    went whole within without worse wrong yesterday yet
"""
COURTESIES = frozenset(
    "afternoon bye cheers evening goodbye hello hey hi ok okay sorry thank thanks yes".split()
)  # noqa: SIM905

_WORD = regex.compile(r"\w+")
_IDENTIFIER = regex.compile(r"_|[a-zA-Z]\d|\d[a-zA-Z]{3}|\p{L}\p{Lu}")


@dataclass(frozen=True)
class Wording:
    telling: frozenset[str]
    """All but its stop words."""
    distinctive: frozenset[str]
    """Of those, all but everyday words and lone characters."""
    identifiers: frozenset[str]
    """Such as ERR_4711, sha256 and KeyError."""


def of(question: str) -> Wording:
    telling, words = frozenset(terms.telling(question)), _WORD.findall(question)
    # By the word and not by its stem, which "expensive" shares with "expenses".
    plain = COURTESIES if len(words) == 1 and "?" not in question else _EVERYDAY
    everyday = _terms([word for word in words if word.lower() in plain]) - _terms(terms.stressed(question))
    everyday -= _terms([word for word in words if word.lower() not in plain])
    distinctive = {term for term in telling - everyday if len(term) > 1 or len(telling) == 1}
    odd = [] if question.isupper() and len(words) > 1 else [word for word in words if _is_identifier(word)]
    whole = {term for word in odd for term in terms.of_text(word)[-1:]}
    return Wording(telling, frozenset(distinctive), frozenset(whole & distinctive))


def _is_identifier(word: str) -> bool:
    return len(word) > 4 and bool(_IDENTIFIER.search(word))


def _terms(words: Iterable[str]) -> set[str]:
    return set(terms.of_text(" ".join(words)))


def _forms(word: str, *endings: str) -> list[str]:
    """Some are no words, which does no harm."""
    stems = word, word.removesuffix("e"), regex.sub("y$", "i", word)
    return [word, *(stem + ending for stem in stems for ending in endings)]


_EVERYDAY = COURTESIES.union(
    _OTHERS.split(),
    *(_forms(verb, "s", "es", "ed", "ing") for verb in _VERBS.split()),
    *(_forms(noun, "s", "es") for noun in _NOUNS.split()),
)
