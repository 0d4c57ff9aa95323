import pytest

from chatapp.knowledge import ranking, relevance, wording
from chatapp.providers.embeddings import sources
from tests.knowledge.search.conftest import fill, relevant, run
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
        ([LEAVE, "Thanks!"], [1]),
        ([LEAVE, "Thank you very much", "And for contractors?"], [0, 2]),
        ([LEAVE, "And for contractors?", "OK, thanks. What about interns?"], [0, 2]),
        ([LEAVE, "?"], [0, 1]),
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
    assert ranking.fuse({1: 0.7, 2: 0.7, 3: 0.7}, [4, 5, 3]) == [3, 1, 4, 2, 5]


def test_a_match_of_all_words_leads_and_one_of_chance_words_follows_the_meaning():
    assert ranking.fuse({1: 1.0, 2: 0.2}, [3, 4]) == [1, 3, 4, 2]
    assert ranking.fuse({1: 0.2, 2: 0.2}, [3, 4]) == [3, 4, 1, 2]


def test_small_talk_is_not_relevant_to_a_passage_that_has_its_words(handbook):
    publish(handbook, "welcome", "Hello and good morning! How are you? Thanks for a day of help.")
    publish(handbook, "late", "If you work late, try the side door.")
    for talk in [
        "Hello",
        "Good morning!",
        "Thanks a lot",
        "How are you?",
        "Hi, can you help me?",
        "What day is it?",
    ]:
        assert relevant(handbook, talk) == [], talk
    for question in ["Hi, where is the door?", "Can I work late?", "What does `try` do?", "late"]:
        assert relevant(handbook, question) == ["late"], question


@pytest.mark.parametrize("query", ["hello_world", "hello.py", "hi-fi", "history", "OK-200", "猫"])
def test_a_word_that_begins_like_a_courtesy_is_none(query):
    assert (wording.after_courtesies(query), wording.names_a_subject(query)) == (query, True)


def test_some_words_and_a_near_meaning_are_relevant_together(handbook, embeddings):
    publish(handbook, "hotels", "Hotels cost 140 euros.")
    embeddings.embed = lambda text: [1, 3] if "?" in text else [1, 0]  # A cosine of 0.32.
    question = "What is the upper limit for a hotel?"
    assert relevant(handbook, question) == ["hotels"], "with no vector, a third of the words will do"
    fill()
    assert (relevant(handbook, question), relevant(handbook, "What is the upper limit?")) == (["hotels"], [])
    embeddings.embed = lambda text: [0, 1]
    assert relevant(handbook, question) == []


@pytest.mark.parametrize(("name", "unrelated"), [(sources.DEFAULT, []), ("multilingual", ["ru"])])
def test_the_default_model_is_not_trusted_alone_in_another_script(
    handbook, embeddings, settings, name, unrelated
):
    settings.EMBEDDING_MODEL = name
    embeddings.embed = lambda text: [1, 1] if "?" in text else [1, 0]
    publish(handbook, "ru", "Отпуск: 28 дней в году.")
    fill()
    assert relevant(handbook, "Когда начинается мой отпуск?") == ["ru"]
    assert relevant(handbook, "Как приготовить борщ?") == unrelated
