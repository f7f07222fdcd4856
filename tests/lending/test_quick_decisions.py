"""A card decides about one applicant without a table, flagged or not, and gives what a batch gives."""

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench import Model
from creditbench.models.applicants import Applicants
from creditbench.workbench.quick import Decider
from tests.books import loans, portfolio_of
from tests.stores import fitted_once

ODD_VALUES = {
    "income": [None, "", "n/a", "2,500", "2.500", "2 500,50", " 3100 ", -5, 9e8],
    "amount": [None, "$4,000", "4000", "$ 12,000.50", 0, 5e7],
    "term": [None, "36", "036", 999],
    "previous_late": [None, "2", 0.5, 70],
    "housing": [None, "RENT ", "a  boat", "NA"],
    "used": [None, "13.5%", "13,5 %", "40", 40.0, "0", "900%"],
}


def book(rows, seed=0):
    table = loans(rows, seed)
    used = np.random.default_rng(seed).uniform(5, 90, rows) + 8 * table["default"].astype(int)
    return table.assign(amount=table["amount"].map("${:.0f}".format), used=used.map("{:.1f}%".format))


@fitted_once
def run():
    run = creditbench.run(portfolio_of(book(900), dictionary=b"column,valid_min\nincome,0"), scorers="woe")
    run.choose_cutoff(
        "woe",
        cutoff=0.2,
        refer_band=0.05,
        decline_when={"Arrears": "previous_late >= 3"},
        refer_when={"Low income": "income < 1800"},
        amount_column="amount",
        lgd=0.5,
        limits={"A": 6000, "B": 5000, "C": 4000},
    )
    run.freeze("woe", "card")
    return run


@pytest.mark.parametrize("with_reasons", [True, False])
def test_odd_records_get_a_batchs_results_without_taking_its_way(run, monkeypatch, with_reasons):
    random = np.random.default_rng(0)
    records = book(300, seed=1).astype(object).to_dict("records")
    for record in records:
        for name in random.choice(list(ODD_VALUES), random.integers(0, 5), replace=False):
            record[name] = ODD_VALUES[name][random.integers(len(ODD_VALUES[name]))]
    records.append(dict.fromkeys(records[0]))
    model = Model("card@1")
    monkeypatch.setattr(Decider, "decide", lambda _, record, __: pytest.fail(f"{record} took the batch's way"))

    # A file may not write thousands in two ways, so those who write 2.500 are a batch of their own.
    for with_points in (True, False):
        some = [record for record in records if (record["income"] in ("2.500", "2 500,50")) == with_points]
        batch = model.decide_all(Applicants.of_records(model.credit_model.inputs, some), with_reasons).table()
        alone = pd.DataFrame(model.decide(record, reasons=with_reasons, log=False) for record in some)
        assert batch["flags"].nunique() > 10
        pd.testing.assert_frame_equal(alone[list(batch)].astype(batch.dtypes), batch, atol=1e-9)


def test_what_only_the_reader_can_judge_is_left_to_it(run):
    model = Model("card@1")
    record = book(1).iloc[0].to_dict()
    assert "unreadable value '€4000'" in model.decide(record | {"amount": "€4000"})["flags"]
    assert model.decide(record | {"used": "0.04"})["pd"] == pytest.approx(model.decide(record | {"used": "4%"})["pd"])
    assert "far outside" not in model.decide(record | {"used": "0.6"})["flags"]
