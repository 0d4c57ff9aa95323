"""The passages to put in front of an agent, for the question that a conversation has come to."""

import re
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from uuid import UUID

from chatapp.knowledge import search, terms, wording
from chatapp.knowledge.search import Results

CONTEXT_QUESTIONS = 3
"""How many earlier questions a follow-up may draw on."""
FOLLOW_UP_TERMS = 3
"""With more terms than this, a question's "it" probably means something in the question itself."""
DEPTH = 2
"""How many times the wanted number of hits are judged."""

_CONTINUES = re.compile(r"\W*(and|but|or|also|same|(what|how) about|what if|even (if|for|when))\b", re.I)
_REFERS_BACK = re.compile(r"\b(it|its|that|this|these|those|they|them|their|he|she|else|more|too)\b", re.I)


async def ground(
    tenant_id: int, collection_ids: Iterable[UUID], questions: Sequence[str], limit: int = 6
) -> Results:
    """`questions` are oldest first. Relevant hits lead; without one, the others are the nearest topics."""
    found = await search.find(tenant_id, collection_ids, in_context(questions), DEPTH * limit)
    return Results(sorted(found.hits, key=lambda hit: not hit.relevant)[:limit], found.note)


def in_context(questions: Sequence[str]) -> str:
    """The last question. If it is a follow-up, also the last before it that stands alone."""
    recent = [search.bounded(question) for question in questions[-1 - CONTEXT_QUESTIONS :]]
    recent = [*filterfalse(wording.is_courtesy, recent[:-1]), *recent[-1:]]
    if len(recent) < 2 or not is_follow_up(recent[-1]):
        return recent[-1] if recent else ""
    start = next((n for n in reversed(range(len(recent) - 1)) if not is_follow_up(recent[n])), 0)
    # "And for interns?" replaces "and for contractors?", while "why?" builds on it.
    last = wording.after_courtesies(recent[-1])
    replaces = _CONTINUES.match(last) and terms.telling(last)
    return "\n".join([recent[start], recent[-1]] if replaces else recent[start:])


def is_follow_up(question: str) -> bool:
    if wording.is_courtesy(question):
        return False
    question = wording.after_courtesies(question)
    own = len(terms.telling(question))
    return not own or bool(
        _CONTINUES.match(question) or (own <= FOLLOW_UP_TERMS and _REFERS_BACK.search(question))
    )
