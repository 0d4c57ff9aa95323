"""What a question's wording shows, whatever the documents hold.

A collection's own counts cannot tell a subject from small talk: in three short files, "day" is as rare as
"garage".
"""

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

_COURTESIES = regex.compile(
    r"(?:\W*+(?:hello|hi|hey|good (?:morning|afternoon|evening|night)|(?:good)?bye|ok(?:ay)?|yes|great|sorry"
    r"|cheers|(?:many )?thanks|thank you|a lot|(?:very|so) much)\b(?![-.]\w))*+",
    regex.I,
)
_WORD = regex.compile(r"\w+")
_LETTER = regex.compile(r"\p{L}")
_LATIN = regex.compile(r"\p{Latin}")


def after_courtesies(question: str) -> str:
    return _COURTESIES.sub("", question, count=1)


def is_courtesy(question: str) -> bool:
    """And nothing else."""
    rest = after_courtesies(question)
    return rest != question and not _WORD.search(rest)


def names_a_subject(question: str) -> bool:
    """Not so "Thanks!" or "What day is it?". A word that stands alone or in quotes is being looked up."""
    rest = after_courtesies(question)
    telling, words = terms.telling(rest), _WORD.findall(rest.lower())
    if len(telling) != 1 or len(words) == 1 or terms.stressed(rest):
        return bool(telling)
    return _EVERYDAY.isdisjoint(words)


def other_scripts(question: str) -> float:
    """The share of its letters that are not Latin."""
    letters = "".join(_LETTER.findall(question))
    return 1 - len(_LATIN.findall(letters)) / len(letters) if letters else 0


def _forms(word: str, *endings: str) -> list[str]:
    """Some are no words, which does no harm."""
    stems = word, word.removesuffix("e"), regex.sub("y$", "i", word)
    return [word, *(stem + ending for stem in stems for ending in endings)]


_EVERYDAY = (
    frozenset(_OTHERS.split())
    .union(
        *(_forms(verb, "s", "es", "ed", "ing") for verb in _VERBS.split()),
        *(_forms(noun, "s", "es") for noun in _NOUNS.split()),
    )
    .difference(terms.STOP_WORDS)
)
