"""Random runs of edits, upkeep and time, by several callers, against a dictionary."""

import itertools

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from memori_sql import MemoriError

LEVELS = ["namespace", "user", "agent", "session"]  # widest first
KEYS = ["alpha", "beta"]
CALLERS = [
    ("n1", "ann", "a1", "s1"),
    ("n1", "ann", "a2", "s1"),
    ("n1", "ann", "a1", "s2"),
    ("n1", "bo", "a1", "s1"),
    ("n2", "ann", "a1", "s1"),
]
callers = st.sampled_from(CALLERS)


def owner(caller, level):
    namespace, user, agent, session = caller
    return namespace, user * (level != "namespace"), agent * (level == "agent"), session * (level == "session")


def test_the_store_behaves_like_a_dictionary_of_histories(make, travel):
    memori = make()
    numbers = itertools.count()

    class Machine(RuleBasedStateMachine):
        added = Bundle("added")

        def __init__(self):
            super().__init__()
            self.run = next(numbers)
            self.histories = {}  # (owner, key): the text of each version
            self.ids = {}  # of any version: its place in `histories`
            self.live = set()

        def who(self, caller):
            return dict(
                zip(
                    ("namespace", "user_id", "agent_id", "session_id"),
                    (f"{caller[0]}-{self.run}", *caller[1:]),
                    strict=True,
                )
            )

        def place_seen(self, caller, memory_id):
            place = self.ids.get(memory_id)
            return place if place and place[0] in [owner(caller, level) for level in LEVELS] else None

        def wrote(self, place, memory):
            self.histories.setdefault(place, []).append(memory.text)
            self.ids[memory.id] = place
            self.live.add(place)
            return memory.id

        def drop(self, places):
            self.live -= places
            self.ids = {memory_id: place for memory_id, place in self.ids.items() if place not in places}
            self.histories = {place: it for place, it in self.histories.items() if place not in places}

        @rule(
            target=added,
            caller=callers,
            level=st.sampled_from(LEVELS),
            key=st.sampled_from(KEYS),
            importance=st.sampled_from(["medium", "critical"]),
        )
        def add(self, caller, level, key, importance):
            memory = memori.add(f"{key} means {next(numbers)}", level=level, importance=importance, **self.who(caller))
            return self.wrote((owner(caller, level), key), memory)

        @rule(caller=callers, memory_id=added, action=st.sampled_from(["update", "forget", "erase"]))
        def change(self, caller, memory_id, action):
            place, who = self.place_seen(caller, memory_id), self.who(caller)
            act = {
                "update": lambda: memori.update(
                    memory_id, f"{place[1] if place else 'x'} means {next(numbers)}", **who
                ),
                "forget": lambda: memori.forget(memory_id, **who),
                "erase": lambda: memori.erase(memory_id=memory_id, **who),
            }[action]
            if place is None or (place not in self.live and action != "erase"):
                with pytest.raises(MemoriError, match="not found"):
                    act()
            elif action == "update":
                self.wrote(place, act())
            else:
                act()
                self.drop({place}) if action == "erase" else self.live.remove(place)

        @rule(caller=callers)
        def erase_user(self, caller):
            memori.erase(namespace=self.who(caller)["namespace"], user_id=caller[1])
            self.drop({place for place in self.histories if place[0][:2] == caller[:2]})

        @rule(days=st.sampled_from([0, 1, 40]))
        def upkeep(self, days):
            travel(days=days)
            memori.upkeep()

        @rule(caller=callers, memory_id=added)
        def history(self, caller, memory_id):
            if place := self.place_seen(caller, memory_id):
                assert [it.text for it in memori.history(memory_id, **self.who(caller))] == self.histories[place]

        @invariant()
        def each_caller_sees_its_own(self):
            for caller in CALLERS:
                visible = [
                    place for level in LEVELS for key in KEYS if (place := (owner(caller, level), key)) in self.live
                ]
                narrowest = sorted({key: self.histories[it, key][-1] for it, key in visible}.values())
                who = self.who(caller)
                assert sorted(it.text for it in memori.search(limit=99, **who)) == sorted(
                    self.histories[it][-1] for it in visible
                )
                assert sorted(it.text for it in memori.search("alpha beta", limit=99, **who)) == narrowest
                assert sorted(it.text for it in memori.recall("alpha and beta", **who).memories) == narrowest

    run_state_machine_as_test(Machine, settings=settings(max_examples=6, stateful_step_count=25))
