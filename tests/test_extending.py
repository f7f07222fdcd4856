"""Each addition in `docs/architecture.md` works with nothing but its file and its registry line."""

import pandas as pd
import pytest

import creditbench
from creditbench.app.cli.working import start
from creditbench.errors import InputError
from creditbench.estimators import LLMScorer, Logistic
from creditbench.estimators.base import Scorer
from creditbench.estimators.registry import SCORERS
from creditbench.estimators.tags import ScorerTags
from creditbench.metrics.registry import METRICS, Metric
from creditbench.prompts.serializations import SERIALIZATIONS
from creditbench.store.store import Store
from creditbench.studies.kinds.registry import KINDS, Kind
from creditbench.studies.results.explanations import drivers
from creditbench.workbench.frozen import import_version
from tests.books import loans, portfolio_of, report_of, study_of, with_cutoff
from tests.examples import seeds
from tests.examples.absolute_error import absolute_error
from tests.examples.bad_rate_by_level import BadRateByLevel
from tests.examples.yaml_form import as_yaml
from tests.screens import opened_at, shown_text


@pytest.fixture
def run(monkeypatch):
    """A run with the example scorer, whose cut-off declines renters and approves owners."""
    monkeypatch.setitem(SCORERS, "by-level", BadRateByLevel)
    run = creditbench.run(portfolio_of(book()), scorers="by-level")
    rates = bad_rates(run)
    run.choose_cutoff("by-level", cutoff=(rates["rent"] + rates["own"]) / 2)
    return run


def book():
    """Every third renter defaults, besides those who did already."""
    table = loans()
    table.loc[table.query("housing == 'rent'").index[::3], "default"] = 1
    return table


def bad_rates(run):
    return book().drop(run.predictions()["row"]).groupby("housing")["default"].mean()


def applicants():
    return loans(3, 1).assign(housing=["rent", "own", "houseboat"], income=3000.0)


def test_a_new_scorer_decides_and_gives_the_true_reason(run):
    scored = run.score(applicants(), "by-level")
    assert scored["pd"][:2].tolist() == pytest.approx(bad_rates(run)[["rent", "own"]].tolist())
    assert scored["decision"].tolist() == ["decline", "approve", "refer"]
    # Housing is the fifth scored column, and the only one that it reads.
    assert scored["code_1"][0] == "R05"
    assert scored["code_2"][0] == ""


def test_a_new_scorer_is_frozen_and_decides_as_its_run_does(run):
    expected = run.score(applicants(), "by-level").drop(columns="model")
    model = run.freeze("by-level", "personal")
    scored = model.score(applicants())
    pd.testing.assert_frame_equal(scored.drop(columns="model"), expected)
    for record, row in zip(applicants().to_dict("records"), scored.to_dict("records"), strict=True):
        decided = model.decide(record, log=False)
        assert decided == pytest.approx({name: row[name] for name in decided}, nan_ok=True)
    monitored = model.monitor(loans(300, 2).assign(housing="rent"), period="2025-06")
    assert monitored["score_light"] == "red"


def test_a_new_scorer_is_exported_as_json_and_refused_as_sql(run, tmp_path):
    model = run.freeze("by-level", "personal")
    model.export(tmp_path / "model.json", "json")
    imported = creditbench.Model(import_version(Store(), (tmp_path / "model.json").read_bytes(), "copy"))
    pd.testing.assert_frame_equal(*(each.score(applicants()).drop(columns="model") for each in (model, imported)))
    with pytest.raises(InputError, match=r"no steps.*json"):
        model.export(tmp_path / "model.sql", "sql")
    assert not (tmp_path / "model.sql").exists()


@pytest.mark.slow
def test_a_new_scorer_is_shown_and_reported_with_its_drivers(run):
    assert "Bad rate by level" in shown_text(opened_at("compare"))
    assert "housing" in shown_text(opened_at("compare", "Drivers")).lower()
    assert "Bad rate by level" in shown_text(opened_at("lend"))
    assert "Importance is" in report_of(run, "by-level")
    assert drivers(study_of(run), "by-level").ranking["column"].iloc[0] == "housing"


def test_a_new_yardstick_is_refused_by_its_tags(monkeypatch):
    class Yardstick(BadRateByLevel):
        tags = ScorerTags(is_yardstick=True)

    monkeypatch.setitem(SCORERS, "yardstick", Yardstick)
    run = with_cutoff(creditbench.run(portfolio_of(), scorers="yardstick"))
    with pytest.raises(InputError, match="is a yardstick"):
        run.freeze("yardstick", "personal")


def test_a_new_scorer_that_asks_about_applicants_takes_the_llms_place(monkeypatch, endpoint):
    class Second(LLMScorer):
        title = "Second LLM"

    monkeypatch.setitem(SCORERS, "second", Second)
    run = with_cutoff(creditbench.run(portfolio_of(), scorers="logistic,second", llm_rows=20, **endpoint.options))
    assert run.summary()["llm_value"]["n"] == run.predictions()["second"].count() == 20
    with pytest.raises(InputError, match="needs the language model"):
        run.freeze("second", "personal")
    with pytest.raises(InputError, match="Only one scorer"):
        creditbench.run(portfolio_of(), scorers="llm,second", **endpoint.options)


def test_a_scorer_that_changes_a_built_in_ones_pds_decides_by_its_own(monkeypatch):
    class Cautious(Logistic):
        tags = ScorerTags()
        _contributions = Scorer._contributions

        def _pds(self, X):
            return super()._pds(X) ** 0.5

    monkeypatch.setitem(SCORERS, "cautious", Cautious)
    model = with_cutoff(creditbench.run(portfolio_of(), scorers="cautious")).freeze("cautious", "personal")
    assert model.decide(applicants().iloc[0].to_dict())["pd"] == pytest.approx(model.score(applicants())["pd"][0])


def test_a_serialization(monkeypatch):
    monkeypatch.setitem(SERIALIZATIONS, "yaml", as_yaml)
    assert '"term": "' in creditbench.prompt(portfolio_of(), serialization="yaml")[-1]["content"]


@pytest.mark.slow
def test_a_metric_works_on_a_run_that_is_stored_already(monkeypatch):
    run = creditbench.run(portfolio_of(), scorers="logistic")
    monkeypatch.setitem(METRICS, "absolute_error", Metric(absolute_error))
    figures, table = run.summary()["scorers"]["logistic"], run.predictions()
    assert figures["absolute_error"] == pytest.approx((table["logistic"] - table["bad"]).abs().mean())
    assert f"{figures['absolute_error_ci'][0]:.3f}" in shown_text(opened_at("compare", "Ranking"))


@pytest.mark.slow
def test_a_kind_of_study(monkeypatch, capsys):
    monkeypatch.setitem(KINDS, "seeds", Kind(seeds.check, seeds.tasks, seeds.summary, seeds.scores))
    start("seeds", "sample:german", {"scorers": "lightgbm", "seeds": 2, "name": None})
    run = creditbench.Run(creditbench.runs()[0]["run"]).resume()
    assert run.summary()["verdict"] in capsys.readouterr().out
    assert list(run.predictions().filter(like="/")) == ["lightgbm/0", "lightgbm/1"]
    assert "seeds" in shown_text(opened_at("runs"))
