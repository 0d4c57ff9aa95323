import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatapp.core import jsontext
from chatapp.core.errors import Invalid

TEXTS = st.text('\\",:[]{} é')
VALUES = st.recursive(
    st.none() | st.integers() | TEXTS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner)
)


def count(value):
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(count, inner))


@given(VALUES, st.booleans())
def test_the_limit_counts_values_and_nothing_inside_strings(value, as_bytes):
    whole = {"value": value}
    text = json.dumps(whole).encode() if as_bytes else json.dumps(whole)
    with patch.object(jsontext, "MOST_VALUES", count(whole)):
        assert jsontext.parse_object(text) == whole
    with patch.object(jsontext, "MOST_VALUES", count(whole) - 1), pytest.raises(Invalid, match="values"):
        jsontext.parse_object(text)


@pytest.mark.parametrize("item", ["0", "[]", '""', '{"a":"b"}'])
def test_too_many_values_are_refused_before_any_is_built(item):
    with patch.object(json, "loads") as loads, pytest.raises(Invalid, match="100,000 values"):
        jsontext.parse_object('{"a":[' + ",".join([item] * 300_000) + "]}")
    loads.assert_not_called()
