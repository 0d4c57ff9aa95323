"""How matches are scored, fused and judged. All that can be tuned is here, in pure functions."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

CANDIDATES = 50
"""How many chunks each of the two searches puts forward."""
SATURATION = 1.2
LENGTH_PENALTY = 0.75
"""BM25's k1 and b."""
RANK_OFFSET = 10
"""The larger, the more agreement between the searches counts, and the less a first place in one."""
WORDS_VOTE = 1.5
"""What a place by words counts against the same place by meaning, for a chunk that has all of the terms."""
COVERAGE = 0.5
"""The share of a query's weight from which a chunk is relevant by its words."""
COVERAGE_ALONE = 0.3
"""The same where there is no vector, and so nothing else to recognise a paraphrase."""
SIMILARITY = 0.4
"""The cosine from which a chunk is relevant by its meaning, unless the model has its own threshold."""
COVERAGE_BONUS = 0.3
"""Coverage times this is added to the cosine: some of the words and a near meaning make a case together."""
UNREAD_DISCOUNT = 0.5
"""What a cosine loses in a script that the model cannot read, where all texts look alike to it."""


def weight(chunks_with_term: int, chunks: int) -> float:
    """A rare term weighs more, and one that no chunk has weighs as the rarest."""
    return math.log(1 + (chunks + 1) / max(chunks_with_term, 1))


def by_words(candidates: Mapping[int, Counter[str]], weights: Mapping[str, float]) -> list[int]:
    """Chunks in the order of BM25, given how often each has each of its terms."""
    usual_length = sum(counts.total() for counts in candidates.values()) / max(len(candidates), 1)

    def score(chunk: int) -> float:
        counts = candidates[chunk]
        damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * counts.total() / usual_length)
        return sum(weights[term] * counts[term] / (counts[term] + damping) for term in weights)

    return sorted(candidates, key=lambda chunk: (-score(chunk), chunk))


def fuse(by_words: Mapping[int, float], by_meaning: Sequence[int]) -> list[int]:
    """Reciprocal rank fusion. `by_words` is best first, with each chunk's coverage, by which its vote counts.

    A paraphrase's chance words then do not push aside what its meaning found, and an identifier leads.
    """
    scores: defaultdict[int, float] = defaultdict(float)
    for rank, (chunk, covered) in enumerate(by_words.items(), 1):
        scores[chunk] += WORDS_VOTE * covered / (RANK_OFFSET + rank)
    for rank, chunk in enumerate(by_meaning, 1):
        scores[chunk] += 1 / (RANK_OFFSET + rank)
    return sorted(scores, key=lambda chunk: -scores[chunk])


def coverage(terms: Collection[str], weights: Mapping[str, float]) -> float:
    """The share of a query's weight that falls on a chunk's terms."""
    return sum(weights[term] for term in weights if term in terms) / (sum(weights.values()) or 1)


def is_relevant(coverage: float, similarity: float | None, threshold: float | None, unread: float) -> bool:
    """`unread` is the share of the query that the model cannot read."""
    if similarity is None:
        return coverage >= COVERAGE_ALONE
    evidence = similarity * (1 - UNREAD_DISCOUNT * unread) + COVERAGE_BONUS * coverage
    return coverage >= COVERAGE or evidence >= (threshold or SIMILARITY)
