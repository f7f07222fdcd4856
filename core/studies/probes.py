"""Further questions to a run's LLM: its rationales, what it really uses, and whether sex moves it."""

from typing import Any

import numpy as np
import pandas as pd

from creditbench.explain.drivers import blocks
from creditbench.explain.replacement import reliance, shuffled, swapped_sex, with_values
from creditbench.llm.questions import Question
from creditbench.metrics.estimate import proportion
from creditbench.portfolio.groups import sex_column
from creditbench.portfolio.split import Rows
from creditbench.scorers.llm import LLMScorer
from creditbench.store.runs import Result
from creditbench.studies import rationales
from creditbench.studies.study import Bench, Study

_SEX_SWAP = "sex swapped"


def _changed_records(bench: Bench) -> tuple[Rows, dict[tuple[str, str], pd.DataFrame]]:
    """The probed test rows, and their records with one column, one block or the sex changed."""
    book, seed = bench.book, bench.settings.split.seed
    rows = bench.sample(book.test, bench.settings.probe_rows)
    X = book.features(rows)
    if not len(rows):
        return rows, {}
    changed = {("column", name): shuffled(X, [name], seed) for name in X}
    changed |= {("block", block): shuffled(X, names, seed) for block, names in blocks(book.schema.features).items()}
    if (sex := sex_column(book.portfolio)) is not None and sex in X:
        changed[_SEX_SWAP, sex] = with_values(X, sex, swapped_sex(X[sex], book.portfolio.table[sex]))
    return rows, changed


def questions(bench: Bench, scorer: LLMScorer) -> list[Question]:
    asked = [question for X in _changed_records(bench)[1].values() for question in scorer.questions(X)]
    rows = bench.sample(bench.book.test, bench.settings.rationales)
    # The scores are not known yet; any will do to count calls and tokens.
    return asked + (
        scorer.rationale_questions(bench.book.features(rows), np.zeros(len(rows), bool)) if len(rows) else []
    )


def perform(study: Study) -> None:
    scorer, book = study.llm_scorer(), study.book
    pds = pd.Series(study.results["llm"].arrays["test_raw"], book.test)
    wanted = len(book.test) if scorer.prompt_.mode == "json" else study.settings.rationales
    if len(scored := pds[study.sample(book.test, wanted)].dropna()):
        asked = rationales.questions_about(study, book.features(scored.index), scored.to_numpy())
        # In JSON mode the rationales came with the scores, and are no further use of the cache.
        is_free = scorer.prompt_.mode == "json"
        replies = study.session().stored(asked) if is_free else study.session().ask(asked, "Writing rationales")
        texts = [reply and reply.text for reply in replies]
        study.save(rationales.WRITTEN_WITH_THE_RUN, Result({"rows": scored.index.to_numpy()}, {"texts": texts}))
    rows, changed = _changed_records(study)
    if changed:
        after = scorer.answers(pd.concat(changed.values()), "Scoring changed records").pds
        arrays = {"rows": rows, "before": pds[rows].to_numpy(), "after": after.reshape(len(changed), -1)}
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
