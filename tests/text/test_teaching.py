import pytest
from hypothesis import given
from hypothesis import strategies as st

from memori_sql.model import Draft
from memori_sql.text import acts, classifying, conflicts, teaching
from tests.support.cases import cases
from training import intents as training


@pytest.mark.parametrize(("message", "expected"), cases("teaching.txt"))
def test_explicit_teaching_is_recognised(message, expected):
    found = [
        f"{it.act.name.lower()}{'~' * it.temporary} {it.key or ''}".strip() for it in teaching.read(message) if it.act
    ]
    assert ("; ".join(found) or "-") == expected


@pytest.mark.parametrize(("pair", "expected"), cases("conflicts.txt"))
def test_a_sentence_overrules_only_what_it_contradicts(pair, expected):
    known, said = pair.split(" | ")
    kind, key = classifying.classify(known)
    [sentence] = teaching.read(said)
    overruled = conflicts.overruled(sentence, [Draft(text=known, kind=kind, key=key, source="api")])
    assert ("yes" if overruled else "no") == expected


@pytest.mark.parametrize(("pair", "expected"), cases("refilters.txt"))
def test_a_filter_keeps_the_values_that_a_sentence_leaves_alone(pair, expected):
    known, said = pair.split(" | ")
    [sentence], rule = teaching.read(said), Draft(text=known, kind="rule", source="api")
    is_changed = sentence.tells and conflicts.overruled(sentence, [rule])
    assert ((conflicts.merged(sentence, rule) or "-") if is_changed else "=") == expected


@pytest.mark.parametrize(
    ("message", "worth_a_call"),
    [
        ("Hi there!", False),
        ("How many loans are there? Show the top 5.", False),
        ("List the loans that are approved", False),
        ("Order totals should include tax", True),
        ("Yes, please", True),
        ("Umsatz bedeutet immer Nettoumsatz", True),
    ],
)
def test_plain_questions_are_not_worth_a_model_call(message, worth_a_call):
    assert teaching.may_teach(message) is worth_a_call


@given(
    st.lists(
        st.sampled_from(["means", "always", "I", "call", "是指", '"', ",", "?", "x", "=", "\n"]) | st.text(),
        max_size=12,
    )
)
def test_any_text_can_be_read(pieces):
    for sentence in teaching.read(" ".join(pieces)):
        assert sentence.text
        assert bool(sentence.key) == (sentence.act is acts.Act.DEFINE)


def test_the_weights_are_those_of_the_training_sentences():
    heading = training.heading(*training.examples()[:2])
    assert training.WEIGHTS.read_text("utf-8").partition("\n")[0] == heading, "run `make weights`"


def test_an_exception_holds_when_it_leads_into_its_question():
    exception, _ = teaching.read("For this report include rejected loans too: how many are there?")
    assert conflicts.overruled(exception, [Draft(text="only approved loans", kind="preference", source="api")])
