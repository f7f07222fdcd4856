"""What holds for every scorer, on a seeded batch of awkward applicants."""

import io

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench.estimators.registry import SCORERS
from tests.books import loans, portfolio_of
from tests.fake_endpoint import FakeEndpoint

RESULTS = ["pd", "score", "decision", "flags", "reason_1", "reason_2"]


def book(rows, seed):
    return loans(rows, seed).assign(used=np.random.default_rng(seed).uniform(0.02, 1.2, rows).round(3))


def as_csv(table):
    return table.assign(used=table["used"].map("{:.1%}".format, na_action="ignore")).to_csv(index=False).encode()


def as_workbook(table):
    with pd.ExcelWriter(file := io.BytesIO(), engine="openpyxl") as writer:
        table.to_excel(writer, index=False)
        for cell in writer.book.active["I"]:
            cell.number_format = "0.0%"
    return file.getvalue()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with FakeEndpoint() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("CREDITBENCH_HOME", str(tmp_path_factory.mktemp("home")))
        portfolio = portfolio_of(as_csv(book(150, 0)))
        yield creditbench.run(portfolio, scorers=list(SCORERS), test_rows=8, **server.options)


@pytest.mark.slow
@pytest.mark.parametrize("scorer", SCORERS)
def test_a_batch_is_decided_row_by_row_whatever_its_format(run, scorer):
    seed = list(SCORERS).index(scorer) + 1
    random, applicants = np.random.default_rng(seed), book(14, seed)
    fields = ["income", "amount", "term", "previous_late", "housing", "used"]
    applicants[fields] = applicants[fields].mask(random.random((14, 6)) < 0.06)
    applicants.loc[random.integers(14), fields] = None
    run.choose_cutoff(scorer, cutoff=0.1)
    batch = run.score(as_csv(applicants), scorer)

    assert batch["loan_id"].tolist() == applicants["loan_id"].tolist()
    pd.testing.assert_frame_equal(run.score(as_workbook(applicants), scorer)[RESULTS], batch[RESULTS])
    for row in random.choice(14, 2, replace=False):
        alone = run.score(as_csv(applicants.iloc[[row]]), scorer).set_axis([row])
        pd.testing.assert_frame_equal(alone[RESULTS], batch.loc[[row], RESULTS])
    np.testing.assert_allclose(1 / (1 + 20 * np.exp2((batch["score"] - 600) / 20)), batch["pd"], atol=2e-6)
    assert (batch.loc[batch["decision"] == "decline", "reason_1"] != "").all()
