"""A refit without the scored columns that the audit suspects, so that the verdict can give both AUCs."""

from creditbench.estimators.registry import tags_of
from creditbench.portfolio.portfolio import Schema
from creditbench.studies.payloads import SUSPECTS, WithoutSuspects
from creditbench.studies.run_tasks.refits import FALLBACK_SCORER, pds_without
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.studies.tasks import Task


def tasks(study: PlannedStudy[RunSettings]) -> list[Task]:
    """The refit's task, if the run scores a suspect column. It asks no LLM."""
    if SUSPECTS in study.results or not len(study.loans.train) or not _suspects(study.loans.schema, study.columns):
        return []
    return [Task("Refitting without the suspect columns", _refit)]


def _suspects(schema: Schema, columns: list[str]) -> list[str]:
    suspect = {finding.column for finding in schema.findings if finding.is_suspect}
    return [name for name in columns if name in suspect]


def _refit(study: StoredStudy[RunSettings]) -> None:
    suspects = _suspects(study.loans.schema, study.columns)
    if name := _best_to_refit(study):
        result = study.scored(name)
        with_them, params = result.test, result.params if result.tuned else None
    else:
        name, params = FALLBACK_SCORER, None
        with_them = pds_without(study, name, [], params)
    without_them = pds_without(study, name, suspects, params)
    study.save(SUSPECTS, WithoutSuspects(scorer=name, columns=suspects, with_them=with_them, without_them=without_them))


def _best_to_refit(study: StoredStudy[RunSettings]) -> str | None:
    """The one that leads the table, since it may have made the most of a leak. No model is chosen by this."""
    names = [name for name in study.model_names if tags_of(name).needs_labels and not tags_of(name).needs_llm]
    if study.settings.bins:
        names = [name for name in names if not tags_of(name).has_whole_points]
    return max(names, key=lambda name: study.test_labels.auc(study.scored(name).test).value or 0, default=None)
