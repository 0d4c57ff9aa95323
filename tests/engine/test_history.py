from uuid import UUID

from hypothesis import given
from hypothesis import strategies as st

from chatapp.engine import AssistantMessage, ToolMessage, UserMessage, history, tokens
from chatapp.engine.model import Reply

texts = st.sampled_from(["", " ", "short", "long " * 200])
steps = st.integers(0, 2).map(lambda n: UUID(int=n))
messages = st.one_of(
    st.builds(UserMessage, st.just("question")),
    st.builds(
        AssistantMessage,
        texts,
        status=st.sampled_from(["complete", "cancelled", "failed", "interrupted"]),
        step_id=steps,
    ),
    st.builds(
        ToolMessage,
        st.just("t"),
        st.just({}),
        st.sampled_from(["running", "success", "failed"]),
        texts,
        step_id=steps,
    ),
)


@given(st.lists(messages, max_size=15), st.integers(0, 2000))
def test_any_stored_messages_become_a_valid_history(stored, budget):
    question = UserMessage("last")
    fitted = history.fit(history.repair([*stored, question]), budget)
    assert isinstance(fitted[0], UserMessage)
    assert fitted[-1] == question
    assert len(fitted) == 1 or tokens.in_history(fitted) <= budget
    for reply in (item for item in fitted if isinstance(item, Reply)):
        assert reply.content.strip() or reply.calls
        assert all(call.status in ("success", "failed") for call in reply.calls)


def test_half_written_text_is_sent_only_if_the_user_went_on_from_it():
    ask = UserMessage("ask")
    stopped, crashed = (AssistantMessage("half", status=status) for status in ("cancelled", "interrupted"))
    assert history.repair([ask, stopped, ask]) == [ask, Reply("half"), ask]
    assert history.repair([ask, stopped]) == [ask]
    assert history.repair([ask, stopped, AssistantMessage("whole"), ask]) == [ask, Reply("whole"), ask]
    assert history.repair([ask, crashed, ask]) == [ask, ask]


def test_a_last_turn_that_is_too_large_loses_tool_output_but_never_the_question():
    question = UserMessage("q" * 700)
    calls = [ToolMessage("t", {}, "success", text, step_id=UUID(int=1)) for text in ("x" * 40_000, "small")]
    asked, reply = fitted = history.fit(history.repair([question, *calls]), 1000)
    assert asked == question
    assert tokens.in_history(fitted) <= 1000
    assert "cut to fit" in reply.calls[0].content
    assert reply.calls[1].content == "small"
