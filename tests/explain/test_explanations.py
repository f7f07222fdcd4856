import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance

import creditbench
from creditbench.explain.rationales import RationaleAudit, consistency, shap_agreement
from creditbench.explain.replacement import swapped_sex
from creditbench.studies.models import stored_scorer
from creditbench.studies.results import explanations
from tests.books import loans, portfolio_of, study_of

RECORD = pd.Series({"income": 2450.0, "amount": 12000.0, "term": 36.0, "previous_late": 0.0, "housing": "rent"})


@pytest.mark.parametrize(
    ("text", "pd_value", "flag"),
    [
        ("An income of 2,450 for 12k over 36 months gives a 30% chance.", 0.3, None),
        ("Not likely to default, and the credit age is fine.", 0.1, None),
        ("They have a low age for their oldest credit line.", 0.3, None),
        ("An income of 5,000 is ample.", 0.3, "not in the record (5,000)"),
        ("As a married woman she is reliable.", 0.3, "protected attribute (married)"),
        ("A low risk applicant.", 0.8, "contradicts"),
        ("Likely to default.", 0.05, "contradicts"),
    ],
)
def test_flags(text, pd_value, flag):
    flags = RationaleAudit(portfolio_of().schema.features).flags(text, RECORD, pd_value)
    assert [flag in str(found) for found in flags] == ([True] if flag else [])


def test_mentions_agreement_and_consistency():
    mentions = RationaleAudit(portfolio_of().schema.features).mentions("Incomes are low, and she was late. Determined.")
    assert mentions == ["income", "previous_late"]
    assert shap_agreement(mentions, pd.Series({"income": -3, "term": 2, "amount": 1, "previous_late": 0.1})) == 1 / 3
    assert consistency([["a", "b"], ["a"], ["a", "b"]]) == pytest.approx(2 / 3)


def test_swapping_sex_keeps_the_rest_of_a_combined_value():
    values = pd.Series(["male single", "female div/dep/mar", "male mar/wid"])
    assert swapped_sex(values, values).tolist() == ["female single", "male div/dep/mar", "female mar/wid"]


@pytest.mark.slow
def test_probes_find_what_the_llm_uses(endpoint):
    portfolio = portfolio_of(include_protected=True, dictionary=b"column,block\nincome,means\nhousing,means")
    run = creditbench.run(portfolio, scorers="logistic,llm", test_rows=30, probe_rows=30, **endpoint.options)
    summary = run.summary()
    moved = {row["unit"]: row["pd_change"] for row in summary["reliance"]}
    assert min(moved["income"], moved["means"]) > 3 * moved["term"]
    assert summary["sex_swap"]["changed"] > 0
    assert summary["sex_swap"]["n"] == 30
    mentioned = explanations.mention_table(study_of(run)).set_index("unit")["mentioned"]
    assert (mentioned["income"].value, mentioned["means"].value, mentioned["term"].value) == (1, 1, 0)


@pytest.mark.slow
def test_permutation_importance_agrees_with_scikit_learn():
    study = study_of(creditbench.run(portfolio_of(loans(4000)), scorers="logistic"))
    X, y = study.loans.features(study.loans.test), study.loans.outcomes(study.loans.test)
    expected = permutation_importance(
        stored_scorer(study, "logistic"), X, y, scoring="roc_auc", n_repeats=10, random_state=0
    )
    found = explanations.permutation_table(study, "logistic").set_index("unit")["auc_loss"]
    assert [found[name].value for name in X] == pytest.approx(expected.importances_mean, abs=0.015)


def test_the_proxy_check_finds_a_planted_proxy():
    table = loans(600).assign(age=np.random.default_rng(1).integers(20, 70, 600))
    table["shoe_size"] = 38 + 4 * (table["sex"] == "male") + np.random.default_rng(2).normal(0, 2, 600)
    found = explanations.proxy_table(study_of(creditbench.run(portfolio_of(table), scorers="logistic"))).set_index(
        "column"
    )
    assert found["auc"]["sex"].above(0.8)
    assert found["revealed_by"]["sex"].startswith("shoe size")
    assert found["auc"]["age"].value < 0.62
