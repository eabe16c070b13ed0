import pytest

from memori_sql import MemoriError
from memori_sql.system import clock
from tests.support.database import texts
from tests.support.provider import extraction, operation

CHAIN = [
    ("Acme owns Bolt", ("Acme", "owns", "Bolt")),
    ("Bolt supplies Crane", ("Bolt", "supplies", "Crane")),
    ("Dyno audits Crane", ("Dyno", "audits", "Crane")),
]


@pytest.fixture
def chain(memori):
    return [memori.add(text, relations=[edge]) for text, edge in CHAIN]


def reached(memori, entity, **options):
    return [(edge.neighbour, edge.hops) for edge in memori.neighbours(entity, **options)]


def test_neighbours_are_listed_in_both_directions_up_to_two_hops(memori, chain):
    [edge] = memori.neighbours("acme")
    assert (edge.source, edge.relation, edge.target, edge.memory) == (*CHAIN[0][1], chain[0])
    assert reached(memori, "Acme", hops=2) == [("Bolt", 1), ("Crane", 2)]
    assert reached(memori, "Crane", hops=2) == [("Dyno", 1), ("Bolt", 1), ("Acme", 2)]
    assert reached(memori, "Acme", user_id="other") == reached(memori, "Acme", namespace="other") == []


def test_recall_follows_two_hops_and_no_more(memori, chain, chat):
    assert texts(memori.search("Acme")) == ["Acme owns Bolt", "Bolt supplies Crane"]
    chat("What is our exposure to Acme?")
    reasons = {it.memory.text: it.reason for it in memori.explain().memories}
    assert reasons == {"Acme owns Bolt": "search", "Bolt supplies Crane": "search", "Dyno audits Crane": "short-term"}


def test_the_definition_of_a_neighbour_is_found(memori):
    memori.add("Acme is in tier gold", relations=[("Acme", "is in", "tier gold")])
    memori.add("Tier gold means a discount of 12%")
    assert "12%" in memori.recall("What does Acme pay?").text


def test_an_edge_holds_as_long_as_its_memory(memori, chain, travel):
    then = clock.now()
    memori.forget(chain[1].id)
    memori.add("Acme rents Echo", relations=[("Acme", "rents", "Echo")], expires_at=clock.now().replace(year=2100))
    assert reached(memori, "Acme", hops=2) == [("Echo", 1), ("Bolt", 1)]
    travel(days=365 * 200)
    assert reached(memori, "Acme", hops=2) == [("Bolt", 1)]
    assert reached(memori, "Acme", hops=2, as_of=then) == [("Bolt", 1), ("Crane", 2)]
    assert texts(memori.search("Acme", as_of=then)) == ["Acme owns Bolt", "Bolt supplies Crane"]


def test_an_update_keeps_only_the_edges_that_it_still_states(memori, chain):
    memori.update(chain[0].id, "Acme wholly owns Bolt")
    memori.update(chain[1].id, "Bolt no longer supplies Crane")
    memori.update(chain[2].id, "Dyno audits Echo")
    assert (reached(memori, "Bolt"), reached(memori, "Dyno")) == ([("Acme", 1)], [])


def test_a_shadowed_memory_lends_no_edges(memori):
    memori.add("WC means CA", level="namespace", relations=[("WC", "covers", "CA")])
    memori.add("WC means OR", relations=[("WC", "covers", "OR")])
    assert (reached(memori, "WC"), reached(memori, "WC", user_id="other")) == ([("OR", 1)], [("CA", 1)])


def test_an_entity_that_everything_links_to_does_not_make_everything_a_match(memori, db):
    memori.add_many({"text": f"note {number}", "relations": [(f"n{number}", "of", "loans")]} for number in range(40))
    assert len(memori.neighbours("loans")) == 40
    memori.recall("How many loans?")
    assert memori.flush()
    assert set(db.column("SELECT uses FROM memori_long_term_memory")) == {0}


def test_one_memory_states_a_bounded_number_of_edges(make, provider, chat, db):
    memori = make().enable()
    said = [f"Our depot D{letter} is next to Ya, Yb, Yc, Yd and Ye" for letter in "abcdef"]
    edges = [[{"source": text.split()[2], "relation": "near", "target": f"Y{it}"} for it in "abcde"] for text in said]
    provider.extracts.append(extraction(*(operation(text, relations=it) for text, it in zip(said, edges, strict=True))))
    chat(". ".join(said))
    assert memori.flush()
    assert len(memori.search(limit=10)) == 6
    assert db.column("SELECT count(*) FROM memori_relationships") == [6 * 4]
    assert len(memori.neighbours("Da")) == 4


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda it: it.neighbours("Acme", hops=3), "hops must be less than or equal to 2"),
        (lambda it: it.neighbours(" "), "entity must not be empty"),
        (lambda it: it.add("x", relations=("a", "b", "c")), "relations.0. must be a list"),
        (lambda it: it.add("x", relations=[("a", "b", "c")] * 21), "at most 20 items, not 21"),
    ],
)
def test_wrong_arguments_are_named(memori, call, cause):
    with pytest.raises(MemoriError, match=cause):
        call(memori)
