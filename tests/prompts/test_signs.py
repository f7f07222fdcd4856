"""The hints that stand beside the facts of an informed prompt in `words`."""

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench.estimators import LLMScorer
from creditbench.portfolio.dictionary import Column
from creditbench.prompts.serializations import Fact, as_words
from creditbench.prompts.signs import Signs
from creditbench.studies.models import stored_llm
from tests.books import loans, portfolio_of, study_of

LABELS = {name: {"label": name} for name in ("late", "noise", "insured")}


def book(rows=1500):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "late": random.poisson(0.4, rows).astype(float),
            "noise": random.choice(["a", "b"], rows),
            "insured": random.choice(["yes", "no"], rows),
        }
    )
    log_odds = -2 + 1.5 * X["late"] - 1.0 * (X["insured"] == "yes")
    return X, (random.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(int)


def record(variant, applicant, dictionary=LABELS, **prompt):
    scorer = LLMScorer(prompt={"variant": variant, **prompt}, dictionary=dictionary).fit(*book())
    return scorer.questions(pd.DataFrame([applicant]))[0].messages[-1]["content"].splitlines()


def test_shap_hints_stand_beside_the_facts_that_matter_and_the_rest_is_left_out():
    lines = record("shap", {"late": 3.0, "noise": "a", "insured": "yes"})
    assert sorted(lines) == ["insured: yes [a good sign]", "late: very high [an extremely bad sign]"]


def test_a_value_that_training_never_met_is_shown_without_a_hint():
    assert "noise: c" in record("shap", {"late": 0.0, "noise": "c", "insured": "no"})


def test_expert_hints_follow_the_dictionary_even_where_the_outcomes_disagree():
    dictionary = LABELS | {
        "late": {"label": "late", "direction": "-"},
        "insured": {"label": "insured", "direction": "+"},
    }
    lines = record("expert", {"late": 3.0, "noise": "a", "insured": "yes"}, dictionary)
    assert sorted(lines) == ["insured: yes [a bad sign]", "late: very high [a very good sign]", "noise: a"]


@pytest.mark.parametrize(
    ("variant", "prompt"),
    [("neutral", {}), ("shap", {"serialization": "list"}), ("mine", {"template": "{{ base_rate }}"})],
)
def test_no_other_prompt_has_hints_beside_its_facts(variant, prompt):
    dictionary = LABELS | {"late": {"label": "late", "direction": "+"}}
    lines = record(variant, {"late": 3.0, "noise": "a", "insured": "yes"}, dictionary, **prompt)
    assert "noise: a" in " ".join(lines)
    assert "sign" not in " ".join(lines)


def test_a_value_cannot_pass_for_a_hint():
    assert as_words([Fact("job", "x [good sign]")]) == 'job: "x [good sign]"'


@pytest.mark.parametrize("seed", range(10))
def test_a_larger_effect_never_gets_a_milder_hint(seed):
    random = np.random.default_rng(seed)
    values = pd.Series(random.poisson(random.uniform(0.3, 50), random.integers(30, 500)), dtype=float)
    effects = (values - values.mean()) / values.std()
    signs = Signs.from_effects(Column(name="x", label="x", kind="number"), values, effects)
    strengths = [signs.strength(value) for value in sorted(values)]
    assert strengths == sorted(strengths)
    assert strengths[0] < 0 < strengths[-1]


def test_test_rows_do_not_move_the_hints(endpoint):
    def learned(table):
        options = {"scorers": "llm", "serialization": "words", "prompt": "shap", "test_rows": 10}
        study = study_of(creditbench.run(portfolio_of(table), **options, **endpoint.options))
        return stored_llm(study).prompt_.signs, study.loans.test

    table = loans()
    before, test = learned(table)
    table.loc[test, "amount"] *= 3
    assert before
    assert learned(table)[0] == before
