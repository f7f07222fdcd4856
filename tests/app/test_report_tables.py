"""The report's evidence, score bands and effects of rules, each against a hand calculation."""

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench.lending.report import Table
from creditbench.store.store import Store
from creditbench.workbench.report import factors, lending
from creditbench.workbench.report.subject import Subject
from creditbench.workbench.validation import validation_of
from tests.books import loans, portfolio_of
from tests.stores import fitted_once

BOOK = loans(800)


@fitted_once
def run():
    run = creditbench.run(portfolio_of(BOOK), scorers="woe,logistic")
    run.choose_cutoff("woe", cutoff=0.3, decline_when="Late=previous_late >= 2", refer_when="Long=term = 48")
    return run


def subject(run, scorer="woe"):
    return Subject(validation_of(Store(), run.id, scorer).model)


def tables(parts):
    return {part.title: part.frame() for part in parts if isinstance(part, Table)}


def training(run):
    return BOOK.drop(run.predictions()["row"])


def by_hand(outcomes, bins):
    counts = pd.crosstab(bins, outcomes)
    good, bad = counts[0] / counts[0].sum(), counts[1] / counts[1].sum()
    return counts[1] / counts.sum(axis=1), np.log(good / bad), ((good - bad) * np.log(good / bad)).sum()


def test_each_bin_has_its_bad_rate_and_evidence_and_each_factor_its_information_value(run):
    own, rows = subject(run), training(run)
    found = tables(factors.points(own))
    (factor,) = (each for each in own.model.points().card.factors if each.name == "amount")
    rates, evidence, information = by_hand(rows["default"], pd.cut(rows["amount"], [0, *factor.bins.edges, np.inf]))
    lines = found["Points"].query("factor == 'amount'").head(len(rates))
    assert lines["bad_rate"].tolist() == pytest.approx(rates.tolist())
    assert lines["woe"].tolist() == pytest.approx(evidence.tolist())
    assert found["Information values"].set_index("factor")["information_value"]["amount"] == pytest.approx(information)


def test_a_scorer_without_bins_has_information_values_and_no_points(run):
    found, rows = tables(factors.points(subject(run, "logistic"))), training(run)
    values = found["Information values"].set_index("factor")["information_value"]
    assert values["housing"] == pytest.approx(by_hand(rows["default"], rows["housing"])[2])
    assert "Points" not in found


def test_the_score_bands_add_up_from_the_scored_test_rows(run):
    bands = tables(lending.policy(subject(run)))["Score bands on the test rows"]
    scored = run.score(BOOK.iloc[run.predictions()["row"]], "woe", reasons=False)
    scored = scored.assign(bad=scored["default"].astype(int))
    left = scored
    for band in bands.itertuples():
        start = -np.inf if band.score.startswith("under") else float(band.score.split()[0])
        members, left = left[left["score"] >= start], left[left["score"] < start]
        assert band.n == len(members) >= 5
        assert band.bad_rate.value == pytest.approx(members["bad"].mean())
        assert band.expected_bad_rate == pytest.approx(members["pd"].mean())
        assert band.cumulative_approvals == pytest.approx((scored["score"] >= start).mean())
        assert band.cumulative_bad_rate == pytest.approx(scored["bad"][scored["score"] >= start].mean())
    assert left.empty
    assert pytest.approx((scored["pd"] < 0.3).mean()) in bands["cumulative_approvals"].tolist()


@pytest.mark.slow
def test_the_bands_approvals_count_the_refused_and_their_bad_rates_do_not():
    refused = loans(200, 3).drop(columns="default").assign(previous_late=3)
    run = creditbench.run(portfolio_of(BOOK), scorers="woe", rejects=refused)
    run.choose_cutoff("woe", cutoff=0.3)
    own = subject(run)
    bands = tables(lending.policy(own))["Score bands on the test rows"]
    assert pytest.approx(own.trial.outcome["approval_rate"].value) in bands["cumulative_approvals"].tolist()
    assert bands["cumulative_bad_rate"].iloc[-1] == pytest.approx(run.predictions()["bad"].mean())


def test_a_rule_shows_whom_it_catches_and_whom_it_alone_stops(run):
    own, rows = subject(run), training(run)
    effects = tables(lending.policy(own))["Each rule's effect on the training rows"]
    is_late, is_long = rows["previous_late"] >= 2, rows["term"] == 48
    passes = own.study.scored("woe").train < 0.3
    groups = [is_late, is_late & ~is_long, is_late & ~is_long & passes]
    groups += [is_long, is_long & ~is_late, is_long & ~is_late & passes, ~is_late & ~is_long]
    assert effects["n"].tolist() == [group.sum() for group in groups]
    rates = [rows["default"][group].mean() for group in groups]
    assert [rate.value for rate in effects["bad_rate"]] == pytest.approx(rates)
