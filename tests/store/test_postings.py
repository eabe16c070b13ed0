from memori_sql.api import runtime_of
from memori_sql.identity import Scope
from memori_sql.store import postings
from memori_sql.text.words import terms


def test_the_best_rows_are_the_callers_own_that_hold_the_most_terms(memori):
    for text in ("the depot opens late", "the depot has docks", "the audit is in March"):
        memori.add(text, user_id="ann")
    memori.add("the depot docks are shut", user_id="bo")
    with runtime_of(memori).database.read() as connection:
        found = [postings.best(connection, Scope("default", "ann"), terms("depot docks"), most) for most in (1, 9)]
        assert [[row.text for row in it.get(connection)] for it in found] == [
            ["the depot has docks"],
            ["the depot opens late", "the depot has docks"],
        ]
