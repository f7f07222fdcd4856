"""`monitor` and `compare` treat a later file as the model's own sample was treated, or say that they cannot."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import creditbench
from creditbench import InputError, Model
from creditbench.lending.drift import Spread
from creditbench.lending.version import fingerprint
from creditbench.store.store import Store
from tests.books import FAULTS, fault, loans, portfolio_of, with_cutoff
from tests.wording import says

DESIGNS = {"weighted.csv": {"weight_column": "w"}, "excluded.csv": {"exclude": "fraud=kind='fraud'"}}


def fitted(portfolio, cutoff=0.3, **options):
    run = creditbench.run(portfolio, scorers="logistic", **options)
    run.choose_cutoff("logistic", cutoff=cutoff)
    return run


def frozen(table, cutoff=0.3, **design):
    unscored = b"column,role\nkind,ignore\nw,ignore"
    return fitted(portfolio_of(table, dictionary=unscored, **design), cutoff).freeze("logistic", "p")


def lights(pack):
    performance = [pack["performance"]["auc_light"], pack["performance"]["calibration_light"]]
    return {pack["score_light"], *performance, *(column["light"] for column in pack["features"])}


def said(found):
    return " ".join(found["warnings"])


def with_design(rows, seed):
    random = np.random.default_rng(seed)
    kind = random.choice(["normal", "staff"], rows, p=[0.8, 0.2])
    return loans(rows, seed).assign(w=random.integers(0, 4, rows), kind=kind, opened="2024-01-15")


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.slow
def test_nothing_is_red_on_the_training_file_for_a_run_a_version_or_its_import(name, cli_json, tmp_path, monkeypatch):
    run, file = fitted(fault(name, **DESIGNS[name])), FAULTS / name
    model = run.freeze("logistic", "p")
    model.export(tmp_path / "p.json", "json")
    packs = [run.monitor(file, "logistic"), model.monitor(file)]
    monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / "empty"))
    packs.append(cli_json("monitor", cli_json("import", tmp_path / "p.json")["model"], file))
    assert not any("red" in lights(pack) or pack["not_applied"] for pack in packs)
    assert packs[0]["performance"] == packs[1]["performance"]
    assert "Out-of-fold" in said(packs[1])
    assert packs[2]["performance"]["default_rate"] == packs[1]["performance"]["default_rate"]


@pytest.mark.parametrize("scorer", ["lightgbm", pytest.param("random-forest", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_trees_keep_the_weighted_default_rate_when_good_loans_were_thinned_out(scorer):
    run = with_cutoff(creditbench.run(fault("weighted.csv", weight_column="w"), scorers=scorer))
    table = run.predictions()
    weights = np.where(table["bad"], 1, 10)
    assert np.average(table[scorer], weights=weights) == pytest.approx(1155 / (1155 + 3450), abs=0.025)
    assert "red" not in lights(run.freeze(scorer, "p").monitor(FAULTS / "weighted.csv"))


@pytest.mark.slow
def test_a_version_of_the_second_release_takes_the_design_from_its_run_or_says_that_it_is_unknown():
    run, store = fitted(fault("weighted.csv", weight_column="w")), Store()
    document = store.versions.document(run.freeze("logistic", "p").name)
    del document["baseline"]["design"]
    model = Model(store.versions.add("old", document, store.versions.facts("p@1")))
    assert "red" not in lights(model.monitor(FAULTS / "weighted.csv"))
    store.runs.delete(run.id)
    assert says(said(Model(model.name).monitor(FAULTS / "weighted.csv")), "design-unknown")


def test_the_figures_are_those_of_the_file_with_rows_repeated_and_removed_by_hand():
    model, later = frozen(with_design(600, 0), weight_column="w", exclude="staff=kind='staff'"), with_design(500, 1)
    kept = later[(later["kind"] != "staff") & (later["w"] > 0)]
    repeated = kept.loc[kept.index.repeat(kept["w"])].drop(columns=["w", "kind"])
    found, by_hand, scored = model.monitor(later), model.monitor(repeated), model.score(repeated, reasons=False)
    assert (found["n"], found["performance"]["bad_rows"]) == (len(kept), kept["default"].sum())
    assert (found["performance"]["loans"], found["performance"]["bad"]) == (len(repeated), repeated["default"].sum())
    assert found["performance"]["auc"] == pytest.approx(roc_auc_score(repeated["default"], scored["pd"]))
    assert found["performance"]["default_rate"] == pytest.approx(repeated["default"].mean())
    assert found["performance"]["mean_pd"] == pytest.approx(scored["pd"].mean())
    assert found["score_psi"] == pytest.approx(by_hand["score_psi"])
    for table, figure in [
        ("features", "psi"),
        ("bins", "share_now"),
        ("approvals", "approval_rate"),
        ("grades", "default_rate"),
        ("grades", "bad"),
        ("grades", "expected_bad"),
        ("months", "expected_bad"),
        ("months", "default_rate"),
        ("months", "psi"),
    ]:
        assert [row[figure] for row in found[table]] == pytest.approx([row[figure] for row in by_hand[table]])
    assert says(found["warnings"], "exclusion-applied", reason="staff", rows=(later["kind"] == "staff").sum())
    assert "design" not in found["verdict"]
    assert says(by_hand["verdict"], "design-not-applied")
    assert "lacks 'kind'" in said(by_hand)
    assert "weighted by 'w'" in said(by_hand)


def test_a_few_weighted_rows_seldom_look_like_drift_whatever_the_weights_unit():
    random = np.random.default_rng(0)
    spread, reds = Spread.of(pd.Series(random.random(2000))), 0
    for _ in range(300):
        values, weights = pd.Series(random.random(40)), random.choice([1.0, 10.0], 40, p=[0.77, 0.23])
        found = spread.shift(values, weights)
        assert spread.shift(values, 1000 * weights)["psi"] == pytest.approx(found["psi"])
        reds += found["light"] == "red"
    assert reds <= 9


@pytest.mark.slow
def test_odd_weights_and_an_exclusion_of_every_row_are_named():
    model, later = frozen(with_design(600, 0), weight_column="w", exclude="staff=kind='staff'"), with_design(60, 1)
    assert says(said(model.monitor(later.assign(w=""))), "weights-absent", column="w")
    assert says(said(model.monitor(later.assign(kind=" Staff"))), "exclusion-leaves-nothing")
    for weights, cause in (([1] * 59 + [-1], "first being row 59"), ([1] * 59 + ["x"], "no number"), (0, "is zero")):
        with pytest.raises(InputError, match=cause):
            model.monitor(later.assign(kind="normal", w=weights))


def test_a_rule_for_bad_and_an_exclusion_on_a_derived_column_say_what_they_lack():
    def book(seed):
        table = loans(400, seed).assign(fee=np.random.default_rng(seed).uniform(0, 50, 400).round(2))
        return table.assign(dpd=np.where(table.pop("default"), 120, np.arange(400) % 4 * 15))

    design = {"bad_when": "dpd >= 90", "good_when": "dpd < 40", "derive": "half=fee / 2", "exclude": "low=half < 5"}
    model, later = fitted(creditbench.load(book(0), **design)).freeze("logistic", "p"), book(1)
    found, kept = model.monitor(later), later[later["fee"] >= 10]
    assert (found["n"], found["performance"]["labelled"]) == (len(kept), (kept["dpd"] != 45).sum())
    assert f"not judged: {(kept['dpd'] == 45).sum()} loans" in said(found)
    assert says(said(model.monitor(later.drop(columns="dpd"))), "bad-rule-lacks-columns", columns=["dpd"])


@pytest.mark.slow
def test_a_models_file_holds_exclusions_as_text_and_none_that_names_a_borrower(cli_json, tmp_path, monkeypatch):
    table = with_design(400, 0)
    exclude = ["staff=kind='staff'", "Okafor=loan_id IN ('L0-00007', 'L0-00008')", "one=loan_id LIKE '%00011'"]
    model = frozen(table, exclude=exclude)
    model.export(exported := tmp_path / "p.json", "json")
    text = exported.read_text("utf-8")
    assert not [word for word in ("L0-0", "00011", "Okafor") if word in text]
    whole = json.loads(text)
    design = whole["version"]["baseline"]["design"]
    assert design == {"exclude": {"staff": "kind='staff'"}, "weight_column": None, "withheld": 2}
    assert model.monitor(table)["n"] == (table.drop([7, 8, 11])["kind"] != "staff").sum()

    design["exclude"]["broken"] = "kind = = 1"
    design["weight_column"] = "housing"
    exported.write_text(json.dumps(whole | {"fingerprint": fingerprint(whole["version"])}), "utf-8")
    monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / "empty"))
    found = Model(cli_json("import", exported)["model"]).monitor(table)
    assert found["n"] == (table["kind"] != "staff").sum()
    assert "2 exclusions" in said(found)
    assert says(found["warnings"], "exclusion-unreadable")
    assert says(found["warnings"], "weights-absent", column="housing")


@pytest.mark.slow
def test_compare_uses_the_weights_the_exclusions_of_both_and_the_window(cli_json, tmp_path):
    first = frozen(with_design(400, 0), 0.2, exclude="staff=kind='staff'")
    second = frozen(with_design(400, 0), 0.4, weight_column="w", exclude="long=term > 40")
    later = with_design(400, 1).assign(opened=["2024-01-15", "2024-11-15"] * 200)
    later.to_csv(file := tmp_path / "later.csv", index=False)
    window = ["--window-months", 6, "--as-of", "2024-12-31"]
    found = cli_json("compare", "p@1", "p@2", file, *window, "--out", tmp_path / "swaps.csv")
    old, new = (model.score(later, reasons=False)["decision"] == "approve" for model in (first, second))
    counts = (later["kind"] != "staff") & (later["term"] <= 40) & (later["w"] > 0)
    swapped = later[counts & ~old & new]
    judged = swapped[swapped["opened"] == "2024-01-15"]
    (figures,) = (each for each in found["sets"] if each["set"] == "swapped in")
    assert (figures["n"], sum(each["n"] for each in found["sets"])) == (len(swapped), counts.sum())
    assert figures["share"] == pytest.approx(swapped["w"].sum() / later["w"][counts].sum())
    assert figures["bad_rate"] == pytest.approx(np.average(judged["default"], weights=judged["w"]))
    assert f"{np.average(new[counts], weights=later['w'][counts]):.1%}." in found["verdict"]
    assert pd.read_csv(tmp_path / "swaps.csv")["left_out"].isna().tolist() == counts.tolist()

    later.drop(columns=["w", "kind"]).to_csv(file, index=False)
    found = cli_json("compare", "p@1", "p@2", file)
    assert "lacks 'kind'" in said(found)
    assert "weighted by 'w'" in said(found)
    assert says(found["verdict"], "design-not-applied")
