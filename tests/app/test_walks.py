"""An analyst's walks, in real Chromium and with a real small LLM."""

import io
import os
import re

import pandas as pd
import pytest

import creditbench
from tests.books import DATA, HOSTILE, SMALL_MODEL, loans, portfolio_of, with_cutoff
from tests.browser import BROWSER, open_workbench
from tests.fake_endpoint import completion

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not BROWSER and not os.environ.get("CI"), reason="needs Chromium, or CREDITBENCH_TEST_BROWSER"),
]


def spanish_export(folder):
    """The public Spanish file where it is at hand, and otherwise a synthetic one with the same columns."""
    if (DATA / "spanish_CreditScoring.csv").exists():
        table = pd.read_csv(DATA / "spanish_CreditScoring.csv")
    else:
        table = (
            loans(600)
            .rename(columns=str.title)
            .assign(Status=lambda t: t.pop("Default") + 1, Age=lambda t: 20 + t.index % 50)
        )
        table.loc[:3, "Income"] = 99999999
    table["Amount"] = [f"{amount:,.2f} €".translate(str.maketrans(",.", ".,")) for amount in table["Amount"]]
    (folder / "cartera.csv").write_bytes(
        ("Cartera de préstamos\r\n" + table.to_csv(sep=";", decimal=",", index=False)).encode("cp1252")
    )
    return folder / "cartera.csv"


def use_the_small_model(workbench, test_rows):
    workbench.fill("Model", SMALL_MODEL.removeprefix("local:"))
    workbench.unfold("More options")
    workbench.fill("Most test rows", test_rows)


def test_the_three_uses_from_an_empty_store(tmp_path):
    with open_workbench() as workbench:
        workbench.click("Upload a file")
        workbench.upload(spanish_export(tmp_path))
        workbench.sees("separated by semicolon, header on line 2")
        workbench.choose("Counts as bad", "2 (")
        workbench.click("Use this file")
        sentinels = workbench.page.get_by_text("suspected sentinel")
        workbench.sees("suspected sentinel")
        while sentinels.count():
            workbench.click("Read as blank")
        workbench.click("Set up a run")
        use_the_small_model(workbench, 40)
        workbench.fill("Rationales to write", 2)
        # Until the model has been downloaded, its tokens are estimated.
        workbench.sees(r"Row \d+: (about )?\d+ tokens")
        workbench.click("Start the run")
        workbench.sees("has the highest AUC|No scorer is shown")
        run = re.search(r"run=(\w+)", workbench.page.url)[1]
        workbench.open(f"compare?run={run}")
        workbench.wait_for_the_worker()
        workbench.sees("The LLM against ML")
        assert workbench.charts() == 5
        assert creditbench.Run(run).summary()["scorers"]["llm"]["n"] == 40
        workbench.click("Subgroups", "tab")
        workbench.sees("[Aa]pprovals are lowest for “.+”")

        with_cutoff(creditbench.Run(run))
        workbench.go("Lend")
        workbench.choose("Applicant", "A new one")
        before = workbench.sees("gives a PD of")
        workbench.fill("amount (€)", 3500)
        workbench.fill("income", 60)
        workbench.click("Score")
        assert workbench.sees("Reason 1") != before
        assert workbench.charts() == 2
        workbench.sees("LLM would decide")
        workbench.click("Write the rationale")
        workbench.sees("than average because.{10}")

        workbench.go("Prompts")
        use_the_small_model(workbench, 8)
        workbench.click("Start the ablation")
        workbench.wait_for_the_worker()
        workbench.sees("did best on 8 validation rows")
        assert workbench.charts() == 3
        workbench.click("Make the winner a run")
        workbench.sees("The LLM against ML")
        workbench.wait_for_the_worker()
        assert creditbench.Run(creditbench.runs()[0]["run"]).summary()["llm"]["calls"] == 0


def test_hostile_text_loads_and_runs_nothing(endpoint):
    endpoint.behave = lambda body, tries: completion(
        f'{{"default_probability": 0.7, "reasoning": "{HOSTILE[4]} {HOSTILE[2]}"}}'
    )
    table = loans().assign(sex=HOSTILE * 50).rename(columns={"income": HOSTILE[4], "amount": HOSTILE[2]})
    creditbench.run(portfolio_of(table), scorers="logistic,llm", name=HOSTILE[4], **endpoint.options)
    with open_workbench("dark") as workbench:
        alerts = []
        workbench.page.on("dialog", alerts.append)
        for place in [["Data"], ["Compare"], ["Compare", "Subgroups"], ["Compare", "Drivers"], ["Lend"]]:
            workbench.go(*place)
            assert not workbench.page.locator("[data-testid=stMain] :is(img, strong, .katex)").count()
        workbench.sees(re.escape("![x](http"))
        assert not alerts


@pytest.mark.exhaustive
def test_from_a_raw_file_to_an_edited_card_that_adds_up(tmp_path):
    table = loans(1500)
    table["days_late"] = table.pop("default") * 120
    table.to_csv(tmp_path / "raw.csv", index=False)
    with open_workbench() as workbench:
        workbench.click("Upload a file")
        workbench.upload(tmp_path / "raw.csv")
        workbench.page.get_by_text("Define bad by a rule").click()
        workbench.fill("Bad when", "days_late >= 90")
        workbench.click("Use this file")
        workbench.click("Sample", "tab")
        workbench.fill("Reason", "long loans")
        workbench.fill("Exclude when", "term > 36")
        workbench.click("Add the exclusion")
        workbench.fill("New column", "burden")
        workbench.fill("Worked out as", "amount / income")
        workbench.click("Add the column")
        workbench.click("Set up a run")
        workbench.page.get_by_role("button", name="Clear all").first.click()
        workbench.choose("Scorers", "WoE card")
        workbench.click("Start the run")
        workbench.wait_for_the_worker()

        workbench.go("Scorecard")
        workbench.click("Bins", "tab")
        workbench.choose("Factor", "burden")
        workbench.choose("Bins to merge", "up to 0.75")
        workbench.choose("Bins to merge", "over 0.75")
        workbench.click("Apply")
        workbench.sees("against the saved card")
        workbench.choose("Factor", "amount")
        workbench.click("Drop the factor")
        workbench.click("Save as a new run")
        workbench.wait_for_the_worker()
        workbench.go("Scorecard")
        workbench.page.reload()
        workbench.sees("with 2 edits")
        points = pd.read_csv(io.BytesIO(workbench.download("Table")))
        assert "burden" in set(points["factor"])
        assert "amount" not in set(points["factor"])

        workbench.go("Lend")
        workbench.choose("Applicant", "A new one")
        for caption, value in {"income": 20000, "amount": 1000, "previous late": 0}.items():
            workbench.fill(caption, value)
        workbench.choose("housing", "rent")
        workbench.click("Score")
        by_factor = {name: rows.set_index("bin")["points"] for name, rows in points.groupby("factor")}
        total = by_factor.pop("income").filter(like="over").iloc[-1] if "income" in by_factor else 0
        total += by_factor.pop("housing").filter(like="rent").item() + sum(own.iloc[0] for own in by_factor.values())
        workbench.sees(re.escape(f"{1 / (1 + 20 * 2 ** ((total - 600) / 20)):.1%}"))
