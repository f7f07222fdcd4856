"""The validation report: one HTML file with no script, so that it opens offline and prints as it shows."""

import json
from datetime import datetime
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from creditbench.app.charts.style import marker
from creditbench.app.figures import estimate_parts, figure, readable
from creditbench.assets import FOLDER
from creditbench.errors import InputError
from creditbench.estimators.registry import FROM_BELIEFS, WHOLE_CARDS
from creditbench.lending import strategy
from creditbench.messages import Message
from creditbench.metrics.fairness import disparities
from creditbench.metrics.grades import risk_grades
from creditbench.portfolio.profile import column_summaries, portfolio_verdict
from creditbench.portfolio.sample.target import CAVEATS
from creditbench.portfolio.sample.waterfall import vintages, waterfall
from creditbench.studies.models import stored_llm, stored_scorer
from creditbench.studies.results import cards, checks, explanations, verdicts
from creditbench.studies.results.llm_value import llm_value, matching_curve
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.summaries import setup_warnings
from creditbench.studies.results.warnings import failure_warnings, run_warnings
from creditbench.studies.results.wording import title
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import Study
from creditbench.workbench import cutoffs
from creditbench.workbench.desk import Desk


def key_findings(desk: Desk, scores: Scores) -> list[str]:
    """What the report opens with. Fairness is that of the decisions which the desk would really make."""
    study, policy = desk.study, desk.policy
    findings = [verdicts.ranking_verdict(scores)]
    if value := llm_value(study, matching_curve(study)):
        findings.append(value.verdict)
    if scores.is_labelled:
        findings.append(verdicts.calibration_verdict(scores))
        tested = cutoffs.loans(desk, policy, "test")
        for grouping, table in cutoffs.protected_groups(desk, tested).items():
            verdict = verdicts.fairness_verdict(desk.scorer, table)
            findings.append(Message("by-grouping", grouping=grouping, verdict=verdict))
        findings.append(strategy.policy_verdict(policy, strategy.outcome(tested)))
        findings += cutoffs.cutoff_cautions(desk, policy)
    if study.record.status != "finished":
        findings.append(Message("run-unfinished", status=study.record.status, cause=study.record.message))
    findings += failure_warnings(study) + run_warnings(study, scores) + desk.cautions()
    return list(dict.fromkeys(map(str, findings)))


def validation_report(study: Study, scorer: str | None = None) -> str:
    """The HTML, with one scorer in depth."""
    if not study.model_names:
        raise InputError(f"A report needs a run with a fitted scorer, and the {study.record.kind} {study.id} has none.")
    scorer = study.require_scorer(scorer or explanations.leading_scorer(study))
    desk = Desk(study, scorer)
    scores, book, record = Scores.of(study), study.book, study.record
    environment = Environment(loader=FileSystemLoader(FOLDER / "report"), autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"scorer_title": title, "table": _table, "lines": _lines}
    return environment.get_template("report.html.jinja").render(
        record=record,
        book=book,
        settings=study.settings,
        scorer=scorer,
        made=f"{datetime.fromtimestamp(record.created):%Y-%m-%d %H:%M}",
        findings=key_findings(desk, scores),
        data=portfolio_verdict(book),
        caveat=CAVEATS[book.schema.meaning],
        columns=pd.DataFrame(column_summaries(book.portfolio)),
        derived=pd.DataFrame(book.schema.setup.derive.items(), columns=["derived_column", "worked_out_as"]),
        exclusions=pd.DataFrame(book.schema.setup.exclude.items(), columns=["exclusion", "applies_when"]),
        waterfall=waterfall(book),
        vintages=vintages(book, book.schema.time_column(study.settings.split.time_column)),
        validation=_validation(desk, scores) if scores.is_labelled else None,
        drivers=explanations.drivers(study, scorer) if stored_scorer(study, scorer).explains else None,
        card=_card(desk),
        asks_about_columns=bool(set(study.settings.scorers) & set(FROM_BELIEFS)),
        prompt=stored_llm(study).prompt_ if "llm" in study.model_names else None,
        prompt_warnings=setup_warnings(study),
        policy=desk.policy,
        recipe=_recipe(study),
    )


def _validation(desk: Desk, scores: Scores) -> dict[str, Any]:
    study, scorer, policy = desk.study, desk.scorer, desk.policy
    tested, bins, choices = cutoffs.loans(desk, policy, "test"), scores.reliability(), pd.DataFrame()
    if cutoffs.can_choose(desk):
        choices = strategy.strategy_table(cutoffs.loans(desk, policy, "train"))
    by_group = cutoffs.protected_groups(desk, tested)
    return {
        "leaderboard": scores.leaderboard,
        "pairs": scores.pairs,
        "roc": scores.roc,
        "calibration": scores.calibration,
        "bins": bins.assign(rate=estimate_parts(bins["default_rate"])["value"]) if len(bins) else bins,
        "grades": risk_grades(*scores.scored(scorer)),
        "fit": explanations.fit_table(study),
        "folds": checks.cross_validation_table(study),
        "sensitivity": checks.sensitivity_table(study),
        "groups": {name: (table, pd.DataFrame([disparities(table)])) for name, table in by_group.items()},
        "proxies": explanations.proxy_table(study),
        "strategy": choices.iloc[:: max(1, len(choices) // 10)],
        "profit": strategy.profit_assumptions(policy),
        "outcome": pd.DataFrame([strategy.outcome(tested)]),
        "group_effects": cutoffs.effect_on_groups(desk, tested),
    }


def _card(desk: Desk) -> dict[str, Any] | None:
    study, scorer = desk.study, desk.scorer
    if scorer not in ("scorecard", *WHOLE_CARDS):
        return None
    card = {"scaling": desk.model.scaling, "points": desk.points().table(), "warnings": desk.points().warnings}
    if scorer in WHOLE_CARDS:
        plan = cards.whole_card(study, scorer).plan_
        card["verdict"] = cards.card_verdict(study.of_kind(RunSettings), scorer)
        card |= {"left_out": cards.left_out_table(plan), "edits": cards.edit_table(plan)}
    return card


def _recipe(study: Study) -> dict[str, str]:
    setup = study.book.schema.setup
    stated = [entry.model_dump(exclude_defaults=True) for entry in setup.dictionary]
    parts = {
        "Data fingerprint": study.record.portfolio_id,
        "File layout": study.book.portfolio.layout.model_dump(exclude={"skipped", "short_lines"}, exclude_none=True),
        "Stated about the file": setup.model_dump(exclude={"dictionary"}, exclude_defaults=True),
        "Dictionary": [entry for entry in stated if len(entry) > 1],
        # An earlier release stored whatever was given as the key's variable, which may have been the key.
        "Settings": study.settings.model_dump(exclude={"llm": {"api_key_env"}}, exclude_none=True),
        "Language model": study.record.usage.get("models", "none"),
        "Versions": study.record.versions,
    }
    return {name: json.dumps(value, ensure_ascii=False).replace("}, {", "},\n{") for name, value in parts.items()}


def _table(table: pd.DataFrame, *columns: str) -> dict[str, Any]:
    shown = readable(table[[name for name in columns if name in table] or list(table)])
    # An interval may move to the next line, but only whole.
    shown = shown.replace(r"(?<=[\d%]) to (?=[-+\d][\d.,%]*\))", "\u00a0to\u00a0", regex=True)
    return {"titles": [figure(name).title for name in shown], "rows": shown.to_numpy().tolist()}


def _lines(table: pd.DataFrame, x: str, y: str) -> list[dict[str, Any]]:
    """Each scorer's line in a square of 100 by 100. A raw line is dashed if a calibrated one exists."""
    lines = []
    if "stage" not in table:
        table = table.assign(stage="")
    for (name, stage), rows in table.groupby(["scorer", "stage"], sort=False) if len(table) else []:
        is_replaced = stage == "raw" and table.loc[table["scorer"] == name, "stage"].nunique() > 1
        points = [
            (round(100 * across, 2), round(100 - 100 * up, 2)) for across, up in zip(rows[x], rows[y], strict=True)
        ]
        caption = title(name) + (", raw" if is_replaced else "")
        lines.append({"caption": caption, "colour": marker(name)["color"], "dashed": is_replaced, "points": points})
    return lines
