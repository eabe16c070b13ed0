"""What users hold alike, define differently, override and correct, and the decisions on it."""

import pytest

from memori_sql import MemoriError, scope
from tests.support.database import texts

APPROVED = "loans.status = 'approved'"
ALL, FILTERED = "SELECT count(*) FROM loans", f"SELECT count(*) FROM loans WHERE {APPROVED}"


def kinds(memori):
    return [it.kind for it in memori.suggestions()]


def seen_by(memori, user):
    return sorted((it.text, it.level) for it in memori.search(limit=99, user_id=user))


@pytest.fixture
def sqlite_only(opened, sqlite_db):
    return opened(sqlite_db.url)


@pytest.mark.parametrize(
    ("kind", "one", "other", "is_alike"),
    [
        ("rule", APPROVED, "'approved' = LOANS.\"status\"", True),
        ("rule", "loans.status NOT IN ('a', 'b')", "loans.status <> 'b' AND NOT loans.status = 'a'", True),
        ("rule", "NOT loans.is_test", "is_test = FALSE", True),
        ("rule", "loans.n BETWEEN 1 AND 5", "loans.n <= 5 AND 1 <= loans.n", True),
        ("metric", "SUM(CASE WHEN t.s = 'a' THEN t.n ELSE 0 END)", "sum(t.n) FILTER (WHERE t.s IN ('a'))", True),
        ("rule", APPROVED, "cards.status = 'approved'", False),
        ("rule", APPROVED, "loans.status = 'Approved'", False),
        ("rule", "loans.n < 5", "loans.n <= 5", False),
        ("rule", "sales.orders.paid", "archive.orders.paid", False),
        ("metric", "AVG(CASE WHEN t.s = 'a' THEN t.n ELSE 0 END)", "avg(t.n) FILTER (WHERE t.s = 'a')", False),
        ("metric", "COUNT(*)", "count(*)", False),
        ("metric", "SUM(loans.n) / SUM(cards.n)", "SUM(cards.n) / SUM(loans.n)", False),
    ],
)
def test_memories_are_alike_by_their_logic_whatever_their_words(sqlite_only, kind, one, other, is_alike):
    sqlite_only.add("the usual ones", kind=kind, key="usual", sql=one, user_id="ann")
    sqlite_only.add("die üblichen", kind=kind, key="üblich", sql=other, user_id="bob")
    assert kinds(sqlite_only) == ["agreement"] * is_alike


def test_an_agreement_reaches_others_only_once_it_is_accepted(memori, db):
    first = memori.add("only granted loans", sql="loans.status = 'granted'", user_id="ann")
    own = memori.update(first.id, "only approved loans", sql=APPROVED, user_id="ann")
    memori.add("approved loans only", kind="rule", sql=APPROVED, user_id="bob")
    memori.add("only approved loans", sql=APPROVED, user_id="cat", namespace="other")
    memori.add("only approved loans", sql=APPROVED, user_id="dan", session_id="s", level="session")
    [found] = memori.suggestions()
    assert (found.text, [it.user_id for it in found.replaces]) == (own.text, ["ann", "bob"])
    assert seen_by(memori, "eve") == []

    shared = memori.accept(found.id, user_id="lead")
    assert (shared.level, shared.taught_by, shared.sql) == ("namespace", "ann", APPROVED)
    assert [seen_by(memori, it) for it in ("ann", "bob", "eve")] == [[(own.text, "namespace")]] * 3
    assert texts(memori.history(shared.id, user_id="ann")) == [first.text, own.text, own.text]
    assert memori.history(shared.id, user_id="eve") == [shared]
    assert db.column("SELECT by_user FROM memori_audit WHERE memory_id = :id", id=shared.id) == ["lead"]
    assert memori.suggestions() == []
    with pytest.raises(MemoriError, match="decided already"):
        memori.accept(found.id)
    memori.erase(user_id="ann")
    assert [(it.text, it.taught_by) for it in memori.search(user_id="eve")] == [(own.text, "")]


def test_a_user_keeps_their_own_word_for_a_term_that_is_shared(memori):
    risky = memori.add("risky means a score below 650", sql="loans.score < 650", user_id="ann")
    memori.add("Wackelkandidat: a score below 650", key="Wackelkandidat", sql="650 > loans.score", user_id="bob")
    shared = memori.share(risky.id)
    memori.update(shared.id, "risky means a score below 600", sql="loans.score < 600")
    with scope(user_id="bob", question="Wie viele sind Wackelkandidat?"):
        assert "below 600" in memori.recall("Wie viele sind Wackelkandidat?").text
        assert [it.outcome for it in memori.check(f"{ALL} WHERE score < 600").verdicts] == ["obeyed"]
    assert memori.suggestions() == []


def test_a_conflict_shows_each_definition_and_the_loser_becomes_an_override(memori):
    for user, sql in (("ann", "SUM(loans.fee)"), ("bob", "sum(loans.fee + loans.tax)"), ("cat", "SUM(tax + fee)")):
        text = "revenue is the fees" + " and the tax" * (user != "ann")
        memori.add(text, kind="metric", key="Revenue", sql=sql, user_id=user)
    [conflict] = memori.suggestions()
    assert (conflict.kind, [it.user_id for it in conflict.memories]) == ("conflict", ["bob", "cat", "ann"])
    with pytest.raises(MemoriError, match="not one of this suggestion's"):
        memori.accept(conflict.id, memory=999)
    memori.accept(conflict.id, memory=conflict.memories[-1].id)
    [override] = memori.suggestions()
    assert (override.kind, [it.user_id for it in override.replaces]) == ("override", ["", "bob", "cat"])
    shared = memori.accept(override.id)
    assert [it.sql for it in memori.history(shared.id, user_id="eve")] == ["SUM(loans.fee)", shared.sql]
    assert (memori.suggestions(), seen_by(memori, "cat")) == ([], [(shared.text, "namespace")])


def test_a_rule_that_a_user_set_aside_can_be_forgotten_for_all(phrased, chat):
    rule = phrased.add("only approved loans", sql=APPROVED, level="namespace")
    chat("stop using only approved loans", user="ann")
    assert phrased.flush()
    [found] = phrased.suggestions()
    assert (found.kind, found.text, found.replaces[0].id) == ("override", None, rule.id)
    assert phrased.accept(found.id).status == "forgotten"
    assert seen_by(phrased, "ann") == seen_by(phrased, "bob") == []


def test_a_dismissed_suggestion_stays_dismissed_as_more_users_agree(make, db):
    memori = make()
    for user in ("ann", "bob"):
        memori.add("always round to 2 decimals", user_id=user)
    [found] = memori.suggestions()
    memori.dismiss(found.id)
    memori.add("Always round to 2 decimals.", user_id="cat")
    assert make().suggestions() == []
    memori.dismiss(found.id, undo=True)
    assert [len(it.memories) for it in memori.suggestions()] == [3]
    with pytest.raises(MemoriError, match="not found among the dismissed"):
        memori.dismiss(found.id, undo=True)


def test_share_refuses_what_it_should_not_do(memori):
    locked = memori.add("risky means below 600", level="namespace", locked=True)
    own = memori.add("risky means below 700", user_id="ann")
    for memory, options, cause in [
        (own, {"user_id": "bob"}, "was not found"),
        (own, {"namespace": "other"}, "was not found"),
        (own, {}, f"memory {locked.id}, which is locked"),
        (locked, {}, "the team's already"),
    ]:
        with pytest.raises(MemoriError, match=cause):
            memori.share(memory.id, **options)
    assert memori.share(own.id, locked=True, user_id="ann").locked
    assert seen_by(memori, "bob") == [(own.text, "namespace")]


def test_two_users_who_take_a_rule_out_of_their_answers_put_it_up_for_review(memori, chat):
    rule = memori.add("only approved loans", sql=APPROVED, level="namespace")
    memori.add("never test loans", sql="loans.is_test = 0", level="namespace")
    answer, without = f"{FILTERED} AND is_test = 0", f"{ALL} WHERE is_test = 0"

    def corrected(user, sql):
        chat("How many loans?", answer, user=user)
        memori.feedback(ok=False, sql=sql, user_id=user)

    for user, sql in [("ann", without), ("ann", without), ("bob", f"{answer} AND n > 1"), ("cat", "SELECT 1 FROM x")]:
        corrected(user, sql)
    assert kinds(memori) == []
    chat("How many loans?", answer, user="dan")
    chat("No, that's wrong", without, user="dan")
    assert memori.flush()
    [found] = memori.suggestions()
    assert (found.kind, found.memories) == ("blame", (rule,))
    assert [(it.user_id, it.corrected_sql) for it in found.corrections] == [("dan", without), *[("ann", without)] * 2]
    assert rule.text in memori.recall("How many loans?", user_id="eve").text
    assert memori.accept(found.id).status == "forgotten"


def test_a_search_that_finds_a_synonym_gives_its_term(sqlite_only):
    term = sqlite_only.add("aov is the mean of the totals", sql="AVG(orders.total)", kind="metric", key="aov")
    synonym = sqlite_only.add("basket size: the same as aov", key="basket size", metadata={"synonym_of": ["aov"]})
    assert sqlite_only.recall("What is the size of a basket?").memories == (synonym, term)


def test_sharing_keeps_a_memory_that_may_be_about_another_table(memori):
    own = memori.add("only active customers", sql="status = 'active'", user_id="ann")
    other = memori.add("only active subscriptions", sql="status = 'active'", user_id="bob")
    [found] = memori.suggestions()
    assert ("perhaps about different tables" in found.summary, found.replaces) == (True, (own,))
    memori.accept(found.id)
    assert seen_by(memori, "bob") == [(own.text, "namespace"), (other.text, "user")]
