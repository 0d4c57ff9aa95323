from collections import Counter

from benchmarks.quality import questions


def test_no_question_that_is_reported_on_is_also_tuned_on():
    asked = Counter(each.ask.casefold() for name in questions.SETS for each in questions.load(name))
    assert [ask for ask, times in asked.items() if times > 1] == []


def test_each_answer_in_the_small_collections_is_where_its_label_says():
    labelled = [each for name in questions.SETS for each in questions.load(name) if each.phrase]
    small = [each for each in labelled if each.collection in questions.SMALL]
    assert small
    for each in small:
        file = questions.SMALL[each.collection] / f"{each.document}.md"
        assert each.is_answered_by(file.name, file.read_text(encoding="utf-8")), each.ask
