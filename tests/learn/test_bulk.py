import pytest

from memori_sql import MemoriError
from tests.support.database import texts

ITEMS = [
    "big means over 1",
    {"text": "only approved loans", "sql": "status = 'approved'", "level": "namespace"},
    "big means over 2",
    "the audit is in March",
    {"text": "The audit is in March.", "user_id": "alex", "relations": [("audit", "in", "March")]},
    "the audit is in March",
    {"text": "the sale is on", "expires_at": "2001-01-01"},
    "small means under 1",
]


def test_it_does_what_adding_one_by_one_does(memori, db):
    for namespace in ("bulk", "single"):
        memori.add("small means under 5", namespace=namespace)
    assert memori.add_many(ITEMS, namespace="bulk") == len(ITEMS)
    for item in ITEMS:
        memori.add(**({"text": item} if isinstance(item, str) else item), namespace="single")
    for query in (
        "SELECT user_id, kind, key, text, sql, status, uses, first_id IS NULL, terms FROM memori_long_term_memory",
        "SELECT name FROM memori_entities",
        "SELECT source, target FROM memori_relationships",
        "SELECT action, user_id, by_user FROM memori_audit",
    ):
        bulk, single = (sorted(map(str, db.rows(f"{query} WHERE namespace = '{it}'"))) for it in ("bulk", "single"))
        assert bulk == single != []
    assert texts(memori.search("big", namespace="bulk")) == ["big means over 2"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [("", "text must not be empty"), (7, "a string or a dict"), ({"txt": "x"}, "no argument 'txt'"), ({}, "text must")],
)
def test_a_list_with_a_bad_item_stores_nothing(memori, bad, cause):
    with pytest.raises(MemoriError, match=rf"memories\[300\]: .*{cause}"):
        memori.add_many([*(f"note {number}" for number in range(300)), bad])
    assert memori.search() == []


def test_a_stream_with_a_bad_item_says_how_much_is_stored(memori):
    with pytest.raises(MemoriError, match=r"memories\[250\].*The first 200 were stored"):
        memori.add_many(f"note {number}" if number != 250 else "" for number in range(300))
    assert len(memori.search(limit=999)) == 200


def test_one_string_is_not_taken_for_its_characters(memori):
    with pytest.raises(MemoriError, match="must be a list"):
        memori.add_many("only approved loans")
