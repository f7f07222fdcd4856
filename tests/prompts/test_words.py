"""The form `words`, and the centring of its PDs."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from scipy.stats import percentileofscore

import creditbench
from creditbench.portfolio.dictionary import Column
from creditbench.prompts.serializations import Fact, as_words
from creditbench.prompts.standings import WORDS, Standing
from creditbench.studies.models import stored_llm
from creditbench.studies.results.scores import Scores
from tests.books import loans, portfolio_of, study_of
from tests.wording import says

NUMBER, CATEGORY = (Column(name="x", label="x", kind=kind) for kind in ("number", "category"))


@pytest.mark.parametrize("seed", range(10))
def test_a_word_follows_the_values_percentile(seed):
    random = np.random.default_rng(seed)
    values = pd.Series(1.0 + random.poisson(random.uniform(0.2, 30), 211))
    standing = Standing.of(NUMBER, values)
    for value in values.unique():
        percentile = percentileofscore(values, value, kind="mean")
        assert standing.word(value) == WORDS[np.digitize(percentile, [10, 30, 70, 90])]
    assert (standing.word(-5), standing.word(1e9)) == ("very low", "very high")


def test_zero_is_none_unless_the_column_goes_below_it():
    assert Standing.of(NUMBER, pd.Series([0.0] * 9 + [3.0])).word(0) == "none"
    assert Standing.of(NUMBER, pd.Series([-1.0, 0, 0, 1])).word(0) == "average"


def test_bands_of_numbers_are_put_in_words_and_other_categories_stay():
    bands = Standing.of(CATEGORY, pd.Series(["<1"] * 3 + ["1<=X<4"] * 4 + [">=4"] * 3 + ["unemployed"]))
    assert [bands.word(level) for level in ("<1", "1<=X<4", ">=4", "unemployed")] == [
        "low",
        "average",
        "high",
        "unemployed",
    ]
    assert Standing.of(CATEGORY, pd.Series(["10-A", "20-B", "30-C"])).word("10-A") == "10-A"


def test_words_are_the_default_for_a_local_model_alone(endpoint):
    record = creditbench.prompt(portfolio_of())[-1]["content"]
    assert re.search(r"^amount: (very )?(low|average|high)$", record, re.MULTILINE)
    assert not re.search(r"\d", record)
    assert '"amount": ' in creditbench.prompt(portfolio_of(), **endpoint.options)[-1]["content"]


@pytest.mark.slow
def test_test_rows_do_not_move_the_words(endpoint):
    def learned(table):
        study = study_of(creditbench.run(portfolio_of(table), scorers="llm", serialization="words", **endpoint.options))
        return stored_llm(study).prompt_, study.scored("llm").calibrator, study.loans.test

    table = loans()
    *before, test = learned(table)
    table.loc[test, "amount"] *= 3
    assert list(learned(table)[:2]) == before


@pytest.mark.parametrize("stated", [None, 0.05])
@pytest.mark.slow
def test_pds_average_the_default_rate_and_the_raw_ones_stay_beside_them(endpoint, stated):
    options = {"scorers": "llm", "serialization": "words", "default_rate": stated, **endpoint.options}
    run = creditbench.run(portfolio_of(loans(1000)), **options)
    table, rate = run.predictions(), stated or loans(1000)["default"].mean()
    assert table["llm_raw"].mean() > 0.9
    assert table["llm"].mean() == pytest.approx(rate, abs=0.05)
    assert study_of(run).results["llm"].arrays["train"].mean() == pytest.approx(rate, abs=0.002)
    assert np.corrcoef(logit(table["llm"]), logit(table["llm_raw"]))[0, 1] == pytest.approx(1)
    applicants = loans(1000).iloc[table["row"][:3]]
    assert run.score(applicants, "llm", reasons=False)["pd"].tolist() == pytest.approx(table["llm"][:3].tolist())


def test_without_outcomes_a_stated_rate_centres_the_pds_and_none_is_a_warning(endpoint):
    unlabelled = creditbench.load(loans(40).drop(columns="default"))
    options = {"scorers": "llm", "serialization": "words", **endpoint.options}
    assert creditbench.run(unlabelled, default_rate=0.1, **options).predictions()["llm"].mean() == pytest.approx(0.1)
    assert says(creditbench.run(unlabelled, **options).summary()["warnings"], "llm-raw")


def test_an_ablations_cell_has_the_pds_of_the_same_run(endpoint):
    options = {"test_rows": 20, **endpoint.options}
    (cell,) = creditbench.ablate(portfolio_of(), serializations="words", prompts="neutral", **options).summary()[
        "cells"
    ]
    run = creditbench.run(portfolio_of(), scorers="llm", serialization="words", **options)
    assert run.summary()["llm"]["calls"] == 0
    assert cell["mean_pd"] == pytest.approx(run.predictions()["llm"].mean())


@pytest.mark.slow
def test_pds_centred_on_the_true_rate_are_not_corrected_to_it_again(endpoint):
    run = creditbench.run(portfolio_of(), scorers="llm", serialization="words", default_rate=0.05, **endpoint.options)
    before = run.score(loans(5, 1), "llm", reasons=False)["pd"]
    run.choose_cutoff("llm", cutoff=0.1, true_default_rate=0.05)
    assert run.score(loans(5, 1), "llm", reasons=False)["pd"].tolist() == pytest.approx(before.tolist())
    assert Scores.of(study_of(run)).calibration["stage"].tolist() == ["raw", "centred"]


def test_a_long_word_that_ends_in_a_dot_is_quoted():
    name = "ASOCIACION_DE_PRODUCTORES_DEL_VALLE_CENTRAL_S.A."
    assert as_words([Fact("employer", name)]) == f'employer: "{name}"'
