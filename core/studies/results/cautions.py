"""What a run found against one of its scorers, which anyone who lends by it must know."""

from creditbench.estimators.registry import tags_of
from creditbench.messages import Message
from creditbench.metrics.ranking import auc
from creditbench.studies.results.guesses import draft_warnings, guess_warnings
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.study import StoredStudy


def scorer_cautions(study: StoredStudy, scorer: str) -> list[Message]:
    """Say if it was not validated or ranks no better than chance, and if it rests on unconfirmed guesses."""
    loans = study.loans
    area = auc(loans.outcomes(loans.test), study.scored(scorer).test, loans.weights(loans.test))
    cautions = []
    if loans.schema.target is None:
        cautions.append(Message("not-validated"))
    elif not area.above(0.5):
        cautions.append(Message("scorer-at-chance", scorer=in_sentence(scorer), auc=area))
    if tags_of(scorer).starts_from_beliefs:
        cautions += guess_warnings(study)
    if tags_of(scorer).asks_about_applicants:
        cautions += draft_warnings(study)
    return cautions
