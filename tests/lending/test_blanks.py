"""A blank without evidence never helps, and is referred."""

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench.studies.models import stored_scorer
from tests.books import FAULTS, ML, fault, loans, portfolio_of, study_of, with_cutoff
from tests.wording import says

FIELDS = ["income", "amount", "term", "previous_late", "housing"]


def with_lucky_blanks():
    """Each field is blank for a few loans, all of which happened to be repaid."""
    table = loans(800).dropna()
    repaid = table.index[table["default"] == 0]
    for number, field in enumerate(FIELDS):
        table[field] = table[field].mask(table.index.isin(repaid[8 * number : 8 * number + 8]))
    return table


@pytest.mark.slow
@pytest.mark.parametrize("scorer", [*ML, "woe", "scorecard", "hybrid", "llm"])
def test_blanking_any_field_is_never_approved_and_does_not_lower_the_risk(scorer, endpoint):
    run = with_cutoff(
        creditbench.run(portfolio_of(with_lucky_blanks()), scorers=scorer, test_rows=5, **endpoint.options)
    )
    applicants = loans(20, 1).dropna()
    needed = stored_scorer(study_of(run), scorer).needed_columns
    blanked = [applicants.assign(**{field: None}) for field in FIELDS if field in needed]
    assert len(blanked) >= (4 if scorer == "woe" else 5)
    scored = run.score(pd.concat([applicants, *blanked]), scorer, reasons=False)
    whole, *by_field = scored["decision"].to_numpy().reshape(-1, len(applicants))
    assert "approve" not in np.array(by_field)
    assert (np.array(by_field)[:, whole == "approve"] == "refer").all()
    assert scored["flags"][len(applicants)].startswith("income: blank, which only")
    if scorer != "llm":
        whole, *by_field = scored["pd"].to_numpy().reshape(-1, len(applicants))
        assert all(pds.mean() > whole.mean() for pds in by_field)
    if scorer in ("logistic", "woe", "scorecard"):
        assert (np.array(by_field) >= whole - 1e-9).all()


def test_a_common_blank_is_scored_on_its_evidence():
    table = loans(600).assign(income=lambda t: t["income"].mask((t["default"] == 0) & (t.index % 3 == 0)))
    run = with_cutoff(creditbench.run(portfolio_of(table), scorers="logistic"))
    scored = run.score(table.dropna().head(10).assign(income=None), "logistic")
    assert set(scored["flags"]) == {""}
    assert scored["pd"].mean() < table["default"].mean()


def test_every_applicant_gets_a_row_and_the_blank_one_is_referred():
    run = with_cutoff(creditbench.run(fault("some_blanks.csv"), scorers="logistic"))
    scored = run.score(FAULTS / "some_blanks.applicants.csv", "logistic").set_index("loan_id")
    assert len(scored) == 20
    assert scored.loc["APP 10", "decision"] == "refer"
    assert says(scored.loc["APP 10", "flags"], "mostly-blank")
