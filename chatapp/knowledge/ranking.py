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
COVERAGE = 0.5
"""The share of a query's weight from which a chunk is relevant by its words."""
SIMILARITY = 0.4
"""The cosine from which a chunk is relevant by its meaning, unless the model has its own threshold."""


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


def fuse(*rankings: Sequence[int]) -> list[int]:
    """Reciprocal rank fusion. In a tie the earlier ranking wins."""
    scores: defaultdict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, chunk in enumerate(ranking, 1):
            scores[chunk] += 1 / (RANK_OFFSET + rank)
    return sorted(scores, key=lambda chunk: -scores[chunk])


def coverage(terms: Collection[str], weights: Mapping[str, float]) -> float:
    """The share of a query's weight that falls on a chunk's terms."""
    return sum(weights[term] for term in weights if term in terms) / (sum(weights.values()) or 1)


def is_relevant(coverage: float, similarity: float | None, threshold: float | None = None) -> bool:
    return coverage >= COVERAGE or (similarity is not None and similarity >= (threshold or SIMILARITY))
