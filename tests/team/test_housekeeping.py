"""Nothing that was taught is lost to merging, sharing, accepting or pruning, and what is erased is gone."""

import json
import random
from dataclasses import dataclass
from datetime import timedelta

import pytest

from memori_sql.api import runtime_of
from memori_sql.errors import NotFoundError
from memori_sql.identity import Scope
from memori_sql.learn import undo
from memori_sql.store import audit, overview
from memori_sql.system import clock
from tests.released.test_stores import succeeds
from tests.support.database import texts

APPROVED = "loans.status = 'approved'"


@pytest.mark.parametrize(
    "pair",
    [
        ("Count type A only", "Count type I only"),
        ("The marketing budget is yearly", "The market budget is yearly"),
        ("Use the billing date", "Use the billed date"),
        ("Show amounts in €", "Show amounts in $"),
    ],
)
def test_texts_that_only_look_alike_stay_apart(memori, pair):
    memori.add_many(pair)
    memori.upkeep()
    assert texts(memori.search()[::-1]) == list(pair)


def test_keys_that_differ_in_a_symbol_are_two_keys(memori):
    euros, dollars = (
        memori.add(f"The sum of {it}", key=f"Revenue ({sign})", sql=f"SUM(sales.{it})")
        for sign, it in (("€", "eur"), ("$", "usd"))
    )
    assert memori.search() == [dollars, euros]
    check = memori.check("SELECT SUM(eur) FROM sales", question="Revenue in €?")
    assert [(it.memory, it.outcome) for it in check.verdicts] == [(euros, "obeyed")]


def test_what_a_users_rule_says_beyond_the_shared_one_stays(memori):
    shared = memori.add("Only approved loans", sql=APPROVED, user_id="ann")
    memori.add("Only approved loans, and show euros", sql=APPROVED, user_id="bo")
    memori.add("Approved loans only", sql=APPROVED, user_id="cy")
    memori.share(shared.id)
    assert texts(memori.search(user_id="bo")) == [shared.text, "Only approved loans, and show euros"]
    assert texts(memori.search(user_id="cy")) == [shared.text]


def test_after_a_shared_definition_for_a_time_the_teams_returns(memori, travel):
    memori.add("Big means over 100", level="namespace")
    lasting = memori.add("Big means over 200", user_id="bo")
    memori.share(memori.add("Big means over 200", user_id="ann", expires_at=clock.now() + timedelta(days=1)).id)
    assert texts(memori.recall("Big?", user_id="cy").memories) == ["Big means over 200"]
    travel(days=2)
    assert (
        texts(memori.recall("Big?", user_id="cy").memories)
        == texts(memori.search(user_id="cy"))
        == ["Big means over 100"]
    )
    assert memori.recall("Big?", user_id="bo").memories == (lasting,)


def test_the_id_from_before_sharing_does_not_reach_the_teams_memory(memori):
    own = memori.add("Big means over 100")
    shared = memori.share(own.id)
    with pytest.raises(NotFoundError, match="superseded"):
        memori.forget(own.id)
    memori.erase(memory_id=own.id)
    assert memori.search(user_id="bo") == [shared]


@pytest.mark.parametrize("is_shared", [False, True])
def test_an_erased_memory_is_gone_wherever_it_was_copied(memori, chat, db, is_shared):
    users = ("ann", "bo")[: 1 + is_shared]
    for user in users:
        chat("Never count the Zanzibar branch", "Noted.", user=user)
        assert memori.flush()
        [rule] = memori.search(user_id=user)
        rule = memori.update(rule.id, rule.text, sql="loans.state <> 'Zanzibar'", user_id=user)
    rule = memori.share(rule.id) if is_shared else rule
    for user in (*users, *["cy"] * is_shared):
        chat("How many loans?", "SELECT count(*) FROM loans WHERE state != 'Zanzibar'", user=user)
        memori.feedback(ok=True, user_id=user)
        chat("And the sum?", "SELECT sum(amount) FROM loans", user=user)
    assert memori.flush()
    memori.erase(memory_id=rule.id, user_id="ann")
    assert "zanzibar" not in db.everything().lower() + chat("And by state?", user="ann").text.lower()
    assert "How many loans?" in [it.question for it in db.turns()]


@pytest.fixture
def load(db, memori, tmp_path):
    def imported(source, terms):
        (file := tmp_path / f"{source}.json").write_text(json.dumps({**terms, f"own {source}": "always there"}))
        succeeds("import", file, "--database", db.url, "--prune")
        return [it.text.rpartition(" ")[2] for it in memori.search("big")]

    return imported


@pytest.mark.parametrize("second", ["over 1", "over 2"])
@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_term_is_pruned_only_when_no_source_defines_it(load, second, order):
    defined = {"a": "over 1", "b": second}
    for source, text in defined.items():
        load(source, {"big": text})
    assert load(order[0], {}) == [defined[order[1]][-1]]
    assert load(order[1], {}) == []


def test_pruning_brings_back_what_a_person_had_written(memori, load):
    memori.add("big means over 7", level="namespace")
    assert [load("a", {"big": "over 1"}), load("a", {"big": "over 2"}), load("a", {})] == [["1"], ["2"], ["7"]]


@dataclass
class Said:
    value: int
    ends: float = float("inf")  # a day


class Model:
    """Who should see what, for terms that each mean one number. The team's are stacks: the last that lasts holds."""

    def __init__(self):
        self.day, self.team, self.own = 0, {}, {}

    def live(self, said):
        return said if said and said.ends > self.day else None

    def of_the_team(self, key):
        return next(filter(self.live, reversed(self.team.get(key, []))), None)

    def seen_by(self, user, keys):
        return {key: it.value for key in keys if (it := self.live(self.own.get((user, key))) or self.of_the_team(key))}

    def share(self, user, key):
        said, before = self.own.pop((user, key)), self.team.get(key, [])
        self.team[key] = [*(it for it in before if it.ends > said.ends), said]
        copies = [at for at, it in self.own.items() if at[1] == key and it.value == said.value and it.ends <= said.ends]
        for at in copies:
            del self.own[at]


@pytest.mark.parametrize("seed", range(6))
def test_any_run_of_housekeeping_leaves_each_user_what_they_should_see(memori, db, travel, tmp_path, seed):
    draw, model, users, keys = random.Random(seed), Model(), ("ann", "bo"), ("big", "tiny")
    database, began = runtime_of(memori).database, clock.now()

    def own(user, key):
        return next((it for it in memori.search(limit=99, user_id=user) if it.key == key and it.user_id), None)

    def add(user, key, value):
        ends = draw.choice([float("inf"), model.day + 1, model.day + 3])
        expires_at = began + timedelta(days=ends - 0.5) if ends < float("inf") else None
        memori.add(f"{key} means over {value}", user_id=user, expires_at=expires_at)
        model.own[user, key] = Said(value, ends)

    def update(user, key, value):
        if memory := own(user, key):
            memori.update(memory.id, f"{key} means over {value}", user_id=user)
            model.own[user, key] = Said(value, model.own[user, key].ends)

    def share(user, key, _):
        if memory := own(user, key):
            memori.share(memory.id)
            model.share(user, key)

    def accept(*_):
        for it in [it for it in memori.suggestions() if it.text][:1]:
            memori.accept(it.id)
            model.share(it.memories[0].user_id, it.memories[0].key)

    def share_and_undo(user, key, _):
        if memory := own(user, key):
            with audit.decision("lead", "shared") as made:
                memori.share(memory.id)
            with database.read() as connection:
                events = overview.decided(connection, "default", [made.at])
            opened, closed = (
                [it.memory_id for it in events if (it.action == "added") == flag] for flag in (True, False)
            )
            undo.undo(database, Scope("default"), opened, closed)

    def import_and_prune(_, key, value):
        if all(it.ends == float("inf") for it in model.team.get(key, []) if model.live(it)):
            for terms in ({key: f"over {value}", "other": "kept"}, {"other": "kept"}):
                (file := tmp_path / "terms.json").write_text(json.dumps(terms))
                succeeds("import", file, "--database", db.url, "--prune")

    def expire(*_):
        travel(days=1)
        model.day += 1

    def upkeep(*_):
        memori.upkeep()

    done = []
    for _ in range(40):
        act = draw.choice(
            [add, add, add, update, share, share, accept, share_and_undo, import_and_prune, expire, upkeep]
        )
        done.append((act.__name__, *(arguments := (draw.choice(users), draw.choice(keys), draw.randint(1, 3)))))
        act(*arguments)
        for user in (*users, "cy"):
            given = memori.recall("big or tiny?", user_id=user).memories
            assert {it.key: int(it.text[-1]) for it in given if it.key in keys} == model.seen_by(user, keys), done
