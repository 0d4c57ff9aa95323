"""What each way of searching makes of a question."""

from collections.abc import Sequence

from benchmarks.failure import Failure
from benchmarks.quality.questions import Question
from chatapp.knowledge import embedding, nearest, relevance, search
from chatapp.models import Chunk, Collection
from chatapp.models.transactions import borrow

DEPTH = 5


async def outcomes(questions: Sequence[Question]) -> list[dict[str, bool]]:
    collections = await borrow(lambda: {each.name: each for each in Collection.objects.all()})
    chunks = await borrow(lambda: list(Chunk.objects.select_related("document")))
    return [await _outcome(collections[each.collection], each, _answers(each, chunks)) for each in questions]


def _answers(question: Question, chunks: Sequence[Chunk]) -> set[int]:
    answers = {chunk.pk for chunk in chunks if question.is_answered_by(chunk.document.path, chunk.text)}
    if question.phrase and not answers:
        raise Failure(f"No passage of {question.document} holds {question.phrase!r}.")
    return answers


async def _outcome(collection: Collection, question: Question, answers: set[int]) -> dict[str, bool]:
    scope, query = (collection.tenant_id, [collection.pk]), relevance.in_context(question.turns)
    found = await search.find(*scope, query, DEPTH)
    grounded = await relevance.ground(*scope, question.turns)
    given = {hit.chunk.pk for hit in grounded.hits if hit.relevant}
    outcome = {
        "found": any(hit.chunk.pk in answers for hit in found.hits),
        "given": bool(given & answers),
        "deflected": not given,
        "passed": bool(given),
    }
    try:
        choice = await borrow(embedding.choose, collection.tenant_id)
    except embedding.Lacking:
        return outcome
    if note := found.note or grounded.note:
        raise Failure(note)
    [vector] = await choice.embedder.embed([query])
    by_meaning = await borrow(nearest.find, [collection], choice.space_of(vector), vector, DEPTH)
    return outcome | {"found by meaning": not answers.isdisjoint(by_meaning)}
