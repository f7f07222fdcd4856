"""Further questions to a run's LLM: its rationales, what it really uses, and whether sex moves it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from creditbench.explain.drivers import blocks
from creditbench.explain.replacement import reliance, shuffled, swapped_sex, with_values
from creditbench.llm.questions import Question
from creditbench.metrics.estimate import proportion
from creditbench.portfolio.groups import sex_column
from creditbench.portfolio.split import Rows
from creditbench.store.runs import Result
from creditbench.studies.fitting import current_llm
from creditbench.studies.results import rationales
from creditbench.studies.study import Bench, Study
from creditbench.studies.tasks import LLMCalls, Task

_SEX_SWAP = "sex swapped"


def _changed_records(bench: Bench) -> tuple[Rows, dict[tuple[str, str], pd.DataFrame]]:
    """The probed test rows, and their records with one column, one block or the sex changed."""
    book, seed = bench.book, bench.settings.split.seed
    rows = bench.sample(book.test, bench.settings.probe_rows)
    X = book.features(rows)
    changed = {("column", name): shuffled(X, [name], seed) for name in X}
    changed |= {("block", block): shuffled(X, names, seed) for block, names in blocks(book.schema.features).items()}
    if (sex := sex_column(book.portfolio)) is not None and sex in X:
        changed[_SEX_SWAP, sex] = with_values(X, sex, swapped_sex(X[sex], book.portfolio.table[sex]))
    return rows, changed


def tasks(bench: Bench) -> list[Task]:
    """Those that the settings ask for. They are listed on every attempt, and their calls then come from the cache."""
    settings, found = bench.settings, []
    if settings.llm.task == "json":
        found.append(Task("Collecting rationales", _keep_rationales))
    elif settings.rationales:
        calls = LLMCalls(settings.llm, partial(_rationale_questions, bench))
        found.append(Task("Writing rationales", _keep_rationales, calls))
    if settings.probe_rows:
        found.append(Task("Scoring changed records", _probe, LLMCalls(settings.llm, partial(_probe_questions, bench))))
    return found


def _raw_pds(study: Study) -> pd.Series:
    return pd.Series(study.results["llm"].arrays["test_raw"], study.book.test)


def _rationale_questions(bench: Bench) -> list[Question]:
    rows = bench.sample(bench.book.test, bench.settings.rationales)
    # The scores may not be known yet; any will do to count calls and tokens.
    return current_llm(bench).rationale_questions(bench.book.features(rows), np.zeros(len(rows), bool))


def _keep_rationales(study: Study) -> None:
    # In JSON mode every score came with its rationale.
    is_free, book = study.settings.llm.task == "json", study.book
    scored = _raw_pds(study)[study.sample(book.test, None if is_free else study.settings.rationales)].dropna()
    if scored.empty:
        return
    asked = rationales.questions_about(study, book.features(scored.index), scored.to_numpy())
    replies = study.session().stored(asked) if is_free else study.session().ask(asked, "Writing rationales")
    texts = [reply and reply.text for reply in replies]
    study.save(rationales.WRITTEN_WITH_THE_RUN, Result({"rows": scored.index.to_numpy()}, {"texts": texts}))


def _probe_questions(bench: Bench) -> list[Question]:
    return current_llm(bench).questions(pd.concat(_changed_records(bench)[1].values()))


def _probe(study: Study) -> None:
    rows, changed = _changed_records(study)
    after = study.llm_scorer().answers(pd.concat(changed.values()), "Scoring changed records").pds
    arrays = {"rows": rows, "before": _raw_pds(study)[rows].to_numpy(), "after": after.reshape(len(changed), -1)}
    study.save("probes", Result(arrays, {"changes": list(changed)}))


def reliance_table(study: Study) -> pd.DataFrame:
    if not (result := study.results.get("probes")):
        return pd.DataFrame()
    y, before, afters = study.book.outcomes(result.arrays["rows"]), result.arrays["before"], result.arrays["after"]
    if calibrator := study.calibrator("llm"):
        before, afters = calibrator.apply(before), calibrator.apply(afters)
    return pd.DataFrame(
        {"replaced": kind, "unit": unit, "n": int(np.isfinite(before + after).sum()), **reliance(y, before, after)}
        for (kind, unit), after in zip(result.facts["changes"], afters, strict=True)
        if kind != _SEX_SWAP
    )


def sex_swap(study: Study) -> dict[str, Any] | None:
    """How many decisions change when nothing but the sex does."""
    result = study.results.get("probes")
    if not result or result.facts["changes"][-1][0] != _SEX_SWAP:
        return None
    calibrator, threshold = study.calibrator("llm"), study.results["llm"].facts["threshold"]
    pairs = np.stack([result.arrays["before"], result.arrays["after"][-1]])
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    before, after = calibrator.apply(pairs) if calibrator else pairs
    flips = int(((before >= threshold) != (after >= threshold)).sum())
    moved = float(np.abs(after - before).mean()) if len(before) else None
    return {
        "n": len(before),
        "changed": flips,
        "share": proportion(flips, len(before)),
        "mean_pd_change": moved,
    }
