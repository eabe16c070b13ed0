import pytest
from hypothesis import given
from hypothesis import strategies as st

from memori_sql.text import phrases
from tests.support.cases import cases


@pytest.mark.parametrize(("message", "expected"), cases("teaching.txt"))
def test_only_set_phrases_in_the_users_own_words_teach(message, expected):
    taught = phrases.taught(message.replace("\\n", "\n"))
    found = [f"{it.act} {it.kind}{'~' * it.is_for_now} {it.key or ''}".strip() for it in taught]
    assert ("; ".join(found) or "-") == expected


@pytest.mark.parametrize(
    ("text", "kind", "key"),
    [
        ("only approved loans", "preference", None),
        ("I'm only interested in approved loans", "preference", None),
        ("Show amounts in euros", "preference", None),
        ("never show emails", "rule", None),
        ("Only owners can borrow", "fact", None),
        ("Net revenue = gross revenue - refunds", "metric", "Net revenue"),
        ("A whale is a customer who spends over 10k", "term", "whale"),
        ("The ledger is rebuilt nightly", "fact", None),
    ],
)
def test_an_added_text_gets_a_kind_and_a_key(text, kind, key):
    assert phrases.classify(text) == (kind, key)


PIECES = ["means", "always", "I", "call", "是指", '"', ",", "?", "x", ":", "\n", "stop", "from now on"]


@given(st.lists(st.sampled_from(PIECES) | st.text(), max_size=12))
def test_any_text_can_be_read(pieces):
    for phrase in phrases.taught(" ".join(pieces)):
        assert phrase.text
        assert bool(phrase.key) == (phrase.kind in ("term", "metric"))
