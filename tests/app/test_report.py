import re

import pytest

import creditbench
from creditbench.app.report import validation_report
from tests.books import HOSTILE, loans, portfolio_of, study_of


@pytest.mark.parametrize("scorer", ["logistic", "scorecard", "llm", "deny-all"])
@pytest.mark.slow
def test_the_report_is_whole_offline_and_inert(endpoint, scorer):
    table = loans().rename(columns={"amount": "<script>"}).assign(sex=HOSTILE * 50)
    run = creditbench.run(
        portfolio_of(table), scorers=["logistic", scorer], calibrate="platt", name="<img src=x>", **endpoint.options
    )
    html = validation_report(study_of(run), scorer)
    assert len(re.findall("<h2>", html)) == 13 and "&lt;script&gt;" in html and "<td>=1+1</td>" in html
    assert not re.search(r"<script|<img|<link|href=|\bnan\b", html)
    assert f"{run.summary()['scorers']['logistic']['auc']:.3f}" in html


def test_a_report_without_outcomes_says_so(endpoint):
    run = creditbench.run(
        creditbench.load(loans().drop(columns="default")), scorers="scorecard", default_rate=0.1, **endpoint.options
    )
    assert "not validated" in validation_report(study_of(run))
