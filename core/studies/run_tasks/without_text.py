"""A refit without the texts and the answers about them, so that the verdict can say what they add."""

from functools import partial

from creditbench.estimators.registry import tags_of
from creditbench.llm.questions import Question
from creditbench.studies.fitting import new_scorer, training_sample
from creditbench.studies.labels import Labels
from creditbench.studies.models import stored_scorer
from creditbench.studies.payloads import TEXT_VALUE, WithoutText
from creditbench.studies.run_tasks.refits import FALLBACK_SCORER, pds_without, refitted
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.studies.tasks import Task


def tasks(study: PlannedStudy[RunSettings]) -> list[Task]:
    """The refit's task, if the run scores text and has outcomes to judge it by. It follows the scorers' own fits."""
    if TEXT_VALUE in study.results or not len(study.loans.train) or not _from_text(study):
        return []
    names = _candidates(study.settings)
    llm = study.settings.llm_of(names[0]) if names else None
    return [Task("Refitting without the text", _refit, llm, partial(_questions, study))]


def _from_text(study: PlannedStudy[RunSettings]) -> list[str]:
    return [column.name for column in study.described_columns if column.text_source]


def _candidates(settings: RunSettings) -> list[str]:
    """The run's models that ask no LLM or, without any, the first that asks only about the columns."""
    models = [name for name in settings.fitted_scorers if tags_of(name).has_contributions]
    return [name for name in models if not tags_of(name).needs_llm] or models[:1]


def _questions(study: PlannedStudy[RunSettings]) -> list[Question]:
    names, texts = _candidates(study.settings), _from_text(study)
    if not names:
        return []
    X = training_sample(study, study.loans.reference).X
    return new_scorer(study, names[0]).questions(X.drop(columns=texts))


def _refit(study: StoredStudy[RunSettings]) -> None:
    texts = _from_text(study)
    if names := _candidates(study.settings):
        name = max(names, key=partial(_held_out_auc, study))
        scorer, result = stored_scorer(study, name), study.scored(name)
        params = result.params if result.tuned else None
    else:
        name, params = FALLBACK_SCORER, None
        scorer = refitted(study, name, study.columns, params)
    with_them = scorer.predict_pd(study.loans.features(study.loans.test))
    unused = [column for column in texts if column not in scorer.needed_columns]
    without_them = with_them if unused == texts else pds_without(study, name, texts, params)
    pds = {"with_them": with_them, "without_them": without_them}
    study.save(TEXT_VALUE, WithoutText(scorer=name, columns=texts, unused=unused, **pds))


def _held_out_auc(study: StoredStudy[RunSettings], name: str) -> float:
    """On training rows. Whichever scorer led on the test rows would owe part of its gain there to luck."""
    result = study.scored(name)
    return Labels.of(study.loans, result.train_rows).auc(result.train).value or 0
