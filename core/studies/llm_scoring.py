"""A run's LLM scores, stored in stages so that the first ones can be seen while the rest arrive."""

from collections.abc import Iterator

import numpy as np

from creditbench.errors import StoppedError
from creditbench.portfolio.split import Rows, stratified_order
from creditbench.scorers.llm import Answers, LLMScorer
from creditbench.studies.saving import save_scores
from creditbench.studies.study import Bench, Study

_STAGE = "Scoring applicants with the LLM"
_FIRST_STAGE_ROWS = 30


def training_rows(bench: Bench) -> Rows:
    """The training rows that the LLM scores: for centring its PDs, and if asked for a calibrator or a cut-off."""
    rows = bench.centring_rows(bench.settings.prompt)
    if bench.settings.llm_scores_training:
        rows = np.union1d(rows, bench.sample(bench.book.partition.validation, bench.settings.training_rows))
    return rows


def in_stages(study: Study) -> Iterator[None]:
    """Score what is missing, and yield after each stage. A stage has as many test rows as all before it."""
    book, stored, rows = study.book, study.results.get("llm"), training_rows(study)
    if stored and _is_complete(study, rows):
        return
    if stored:
        study.check_same_llm()
    scorer = study.llm_scorer() if stored else study.fit_llm()
    # In this order, every stage holds both outcomes in proportion.
    positions = stratified_order(book.outcomes(book.test), study.settings.split.seed, each_first=True)
    queue = np.concatenate([rows, book.test[positions]])
    study.session().check_unasked(scorer.questions(book.features(queue)))
    answers = Answers([])
    while (done := len(answers.replies)) < len(queue):
        size = max(done - len(rows), _FIRST_STAGE_ROWS) + (0 if done else len(rows))
        stage = queue[done : done + size]
        with study.part_of(_STAGE, done, len(stage), len(queue)):
            answers = Answers(answers.replies + scorer.answers(book.features(stage), _STAGE).replies)
        pending = len(queue) - len(answers.replies)
        if not stored or pending <= stored.facts.get("pending", 0):
            _save(study, scorer, answers, rows, positions)
        yield
    if np.isnan(study.results["llm"].arrays["test"]).all():
        raise StoppedError(f"Every LLM call failed: {answers.first_error}. Resume to try them again.")


def _is_complete(study: Study, rows: Rows) -> bool:
    stored = study.results["llm"]
    has_gaps = stored.facts["totals"]["failed"] or stored.facts.get("pending")
    return not has_gaps and len(stored.arrays["train_rows"]) == len(rows)


def _save(study: Study, scorer: LLMScorer, answers: Answers, rows: Rows, positions: Rows) -> None:
    training, so_far = np.split(answers.pds, [len(rows)])
    test = np.full(len(positions), np.nan)
    test[positions[: len(so_far)]] = so_far
    facts = {"totals": answers.totals, "model": study.session().identity, "pending": len(test) - len(so_far)}
    centring = study.centring(scorer.prompt_.settings, rows, training)
    if centring is None and len(study.centring_rows(scorer.prompt_.settings)) and np.isnan(training).all():
        raise StoppedError(f"Every LLM call on a training row failed: {answers.first_error}. Resume to try again.")
    save_scores(study, "llm", scorer, test, rows, training, facts, centring)
