"""Studies as JSON values and as a table of predictions: what programs rely on."""

from typing import Any

import pandas as pd

from creditbench.jsonable import versioned
from creditbench.messages import paragraph
from creditbench.metrics.estimate import Estimate, Floats
from creditbench.portfolio.groups import protected_groupings
from creditbench.portfolio.novelty import TrainingRange
from creditbench.prompts.audit import prompt_warnings
from creditbench.studies.kinds import curve
from creditbench.studies.results import rationales
from creditbench.studies.results.ablation_results import AblationResults
from creditbench.studies.results.llm_value import llm_value, matching_curve
from creditbench.studies.results.scores import Scores, disparity_table
from creditbench.studies.results.verdicts import pair_verdict, ranking_verdict
from creditbench.studies.results.warnings import failure_warnings, run_warnings
from creditbench.studies.run_tasks import probes, robustness
from creditbench.studies.study import Bench, Study


def flat(row: dict[str, Any]) -> dict[str, Any]:
    """An estimate becomes its value, its interval under `_ci`, and any reason under `undefined`."""
    plain: dict[str, Any] = {}
    for name, value in row.items():
        if isinstance(value, Estimate):
            plain |= {name: value.value, f"{name}_ci": value.interval}
            plain.setdefault("undefined", {}).update({name: value.reason} if value.value is None else {})
        else:
            plain[name] = value
    return plain


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [flat(row) for row in table.to_dict("records")]


def setup_warnings(bench: Bench) -> list[str]:
    """About the prompts that a study uses."""
    settings = bench.settings
    prompts = [settings.prompt] if "llm" in settings.scorers else []
    if settings.kind == "ablation":
        prompts = [settings.prompt.replace(variant=v, template=settings.templates.get(v)) for v in settings.prompts]
    warnings = [str(warning) for prompt in prompts for warning in prompt_warnings(bench.book.schema, prompt)]
    return list(dict.fromkeys(warnings))


def summary(study: Study) -> dict[str, Any]:
    record = study.record
    counts = {"calls": 0, "cached": 0, "failed": 0}
    head = {
        "run": record.id,
        "kind": record.kind,
        "name": record.name,
        "status": record.status,
        "message": record.message,
    }
    body = {"ablation": _ablation, "curve": _curve}.get(record.kind, _scores)(study)
    warnings = [finding.message for finding in study.book.schema.findings] + setup_warnings(study)
    warnings += failure_warnings(study) + body.pop("warnings", [])
    return versioned(head | body | {"llm": counts | record.usage, "warnings": warnings})


def _scores(study: Study) -> dict[str, Any]:
    scores = Scores.of(study)
    if not scores.values:
        return {"scorers": {}, "pairs": [], "groups": [], "verdict": ""}
    scorers = {row.pop("scorer"): row for row in records(scores.leaderboard)}
    for name in study.model_names:
        facts = study.results[name].facts
        scorers[name] |= {"train_auc": facts.get("train_auc"), "validated": scores.is_labelled}
        if calibrator := study.calibrator(name):
            scorers[name]["calibrator_reverses_ranking"] = calibrator.reverses_ranking
    groupings = study.settings.group or protected_groupings(study.book.portfolio)
    tables = [scores.subgroups(grouping) for grouping in groupings if scores.is_labelled]
    swap = probes.sex_swap(study)
    value = llm_value(study, matching_curve(study))
    return {
        "verdict": ranking_verdict(scores),
        "llm_value": value and flat(vars(value)) | {"verdict": value.verdict},
        "scorers": scorers,
        "pairs": [flat(pair) | {"verdict": pair_verdict(pair)} for pair in scores.pairs.to_dict("records")],
        "groups": [row for table in tables for row in records(table)],
        "fairness": [row for table in tables for row in records(disparity_table(table))],
        "cross_validation": records(robustness.cross_validation_table(study)),
        "sensitivity": records(robustness.sensitivity_table(study)),
        "reliance": records(probes.reliance_table(study)),
        "sex_swap": swap and flat(swap),
        "warnings": run_warnings(study, scores),
    }


def _ablation(study: Study) -> dict[str, Any]:
    results = AblationResults(study)
    return {
        "verdict": results.verdict,
        "winner": results.winner and results.winner["cell"],
        "cells": records(results.table),
        "scorers": {row.pop("scorer"): row for row in records(results.references)},
    }


def _curve(study: Study) -> dict[str, Any]:
    points = records(curve.curve_table(study))
    for point in points:
        ends = [point.pop("auc_low"), point.pop("auc_high")]
        point["auc_ci"] = None if pd.isna(ends).any() else ends
    return {"verdict": paragraph(curve.crossovers(study)), "curve": points}


def rationale_summary(study: Study, position: int) -> dict[str, Any]:
    """For the test row at that position. The rationale is written if it is not stored."""
    found = rationales.for_test_row(study, position)
    fields = {"pd": found.pd, "rationale": found.text, "mentions": found.mentions, "flags": found.flags}
    return versioned({"run": study.id, "row": study.book.test[position], **fields})


def _score_columns(study: Study) -> dict[str, Floats]:
    if study.record.kind == "ablation":
        return AblationResults(study).test_scores
    if study.record.kind == "curve":
        return curve.test_scores(study)
    scores = Scores.of(study)
    return scores.values | {f"{name}_raw": pds for name, pds in scores.raw.items()}


def predictions(study: Study) -> pd.DataFrame:
    """The test rows: `row`, `bad`, a PD for each scorer, cell or draw, then raw PDs, ids and flags."""
    book = study.book
    table = pd.DataFrame({"row": book.test, "bad": pd.array(book.outcomes(book.test), "Int8")})
    table["bad"] = table["bad"].mask(table["bad"] < 0)
    added = _score_columns(study)
    added |= {
        c.name: book.portfolio.cells[c.name].iloc[book.test].to_numpy()
        for c in book.schema.columns
        if c.role == "id" and c.name not in added
    }
    added = {(f"{name}_input" if name in ("row", "bad", "flags") else name): values for name, values in added.items()}
    if study.record.kind == "run":
        added["flags"] = TrainingRange.of(book).flags(book.features(book.test)).to_numpy()
    return pd.concat([table, pd.DataFrame(added)], axis=1)
