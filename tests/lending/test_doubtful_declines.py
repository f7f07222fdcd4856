"""A value that cannot be read never turns a decline into a referral, unless its true value could."""

import numpy as np
import pandas as pd
import pytest

import creditbench
from tests.books import portfolio_of
from tests.car_loans import car_loans
from tests.exports import targets

COLUMNS = ["bureau", "ltv", "income", "used", "stars", "home"]
HOPELESS = {"bureau": 530, "ltv": 140, "income": 4000, "used": 80, "stars": 3, "home": "rent"}


def book(rows, seed=0):
    table = car_loans(rows, seed)
    return table.assign(home=np.where(table["income"] % 3 > table["default"], "own", "rent"))


def frozen(scorer, **options):
    run = creditbench.run(portfolio_of(book(1000), **options), scorers=scorer)
    run.choose_cutoff(scorer, cutoff=0.15, refer_band=0.05)
    return run.freeze(scorer, "cars")


@pytest.mark.slow
@pytest.mark.parametrize("scorer", ["woe", "logistic", "lightgbm"])
def test_blanking_a_field_is_declined_only_if_every_value_of_it_would_be(scorer, tmp_path):
    model, training, applicants = frozen(scorer), book(1000), book(40, seed=1)[COLUMNS]
    needed = [name for name in COLUMNS if model.decide(HOPELESS | {name: None})["flags"]]
    blanked = pd.concat([applicants.assign(**{name: None}) for name in needed], ignore_index=True)
    scored = model.score(blanked)

    # By brute force: the lowest PD with each value that the training file has.
    lowest = []
    for name in needed:
        values = training[name].drop_duplicates().sort_values().to_numpy()
        values = values[:: len(values) // 100 + 1]
        copies = applicants.loc[applicants.index.repeat(len(values))].assign(**{name: np.tile(values, len(applicants))})
        lowest += model.credit_model.pds(copies).reshape(len(applicants), -1).min(axis=1).tolist()
    lowest, declined = np.array(lowest), (scored["decision"] == "decline").to_numpy()
    assert set(scored["decision"]) == {"refer", "decline"}
    assert lowest[declined].min() >= 0.2
    assert declined[(lowest >= 0.22) & (scored["pd"] >= 0.2)].all()
    assert not scored[declined].filter(like="reason").stack().str.contains("not provided").any()

    records = blanked.astype(object).where(blanked.notna(), None).to_dict("records")
    assert [model.decide(record)["decision"] for record in records[::20]] == scored["decision"][::20].tolist()
    model.export(tmp_path / "model.sql", "sql")
    exported = targets.in_sqlite(
        tmp_path / "model.sql", records, dict.fromkeys(COLUMNS, "number") | {"home": "category"}
    )
    expected = ["refer"] * len(records) if scorer == "lightgbm" else scored["decision"].tolist()
    assert exported["decision"].tolist() == expected


def test_no_kind_of_doubt_rescues_a_hopeless_applicant():
    model = frozen("logistic", derive="burden=ltv / bureau")
    doubts = [{"income": None}, {"income": "ask Ana"}, {"stars": 9}, {"home": "boat"}, {"income": None, "used": None}]
    scored = model.score(pd.DataFrame([HOPELESS | doubt for doubt in doubts]))
    assert set(scored["decision"]) == {"decline"}
    assert (scored["flags"] != "").all()
    # The true bureau score, and the ratio that is derived from it, could be good enough.
    unknown = model.decide(HOPELESS | {"bureau": None})
    assert unknown["pd"] > 0.2
    assert unknown["decision"] == "refer"
