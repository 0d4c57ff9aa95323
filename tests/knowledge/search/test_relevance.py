import pytest

from chatapp.knowledge import ranking, relevance
from tests.knowledge.search.conftest import run
from tests.support.indexed import publish

LEAVE = "How much leave do employees get?"


@pytest.mark.parametrize(
    ("questions", "kept"),
    [
        ([], []),
        (["And for contractors?"], [0]),
        ([LEAVE, "And for contractors?"], [0, 1]),
        ([LEAVE, "Is it paid?"], [0, 1]),
        ([LEAVE, "And for contractors?", "What about interns?"], [0, 2]),
        ([LEAVE, "And for contractors?", "Why?"], [0, 1, 2]),
        ([LEAVE, "Where do I park?"], [1]),
        ([LEAVE, "Where do I park?", "and bicycles?"], [1, 2]),
        ([LEAVE, "My laptop is broken, who repairs it in the Berlin office?"], [1]),
    ],
)
def test_a_follow_up_takes_along_what_it_builds_on(questions, kept):
    assert relevance.in_context(questions) == "\n".join(questions[n] for n in kept)


def test_a_follow_up_finds_the_passage_that_joins_both_questions(handbook):
    publish(handbook, "badges", "Contractors wear a badge.")
    publish(handbook, "freelance", "Unlike employees, contractors get no leave.")
    publish(handbook, "staff", "Employees get thirty days of leave.")

    def ground(*questions):
        hits = run(relevance.ground(handbook.tenant_id, [handbook.pk], questions)).hits
        return [(hit.chunk.title, hit.relevant) for hit in hits]

    assert ground(LEAVE, "and for contractors?")[0] == ("freelance", True)
    assert ground(LEAVE, "Which badge won the football cup in Spain?") == [("badges", False)]


def test_fusion_prefers_what_both_found_and_keeps_each_ones_best():
    assert ranking.fuse([1, 2, 3], [4, 5, 3]) == [3, 1, 4, 2, 5]
