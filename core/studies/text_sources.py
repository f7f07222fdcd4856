"""Which of a run's texts a scorer reads."""

from creditbench.estimators.registry import tags_of
from creditbench.portfolio.audit.texts.findings import texts_behind
from creditbench.studies.models import StaleModelError, stored_scorer
from creditbench.studies.study import StoredStudy


def text_sources(study: StoredStudy, name: str) -> list[str]:
    """The texts that a scorer's PDs depend on. A card may have kept none of the run's."""
    if tags_of(name).is_yardstick:
        return []
    try:
        columns = stored_scorer(study, name).needed_columns
    except StaleModelError:
        columns = study.columns
    return texts_behind(map(study.loans.schema.column, columns))
