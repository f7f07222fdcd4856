"""A run's cards: their factors, the columns that they leave out, and what compression or given bins cost."""

from typing import Any

import numpy as np
import pandas as pd

from creditbench.binning.card import PointsCard
from creditbench.binning.plan import BinPlan
from creditbench.errors import InputError
from creditbench.estimators.card.factors import PriorFactor
from creditbench.estimators.card.scorecard import Scorecard, StartsFromBeliefs
from creditbench.estimators.registry import SCORECARD, WOE_CARD, tags_of, whole_cards
from creditbench.estimators.whole_points import WholePoints
from creditbench.messages import Message, paragraph
from creditbench.studies.models import stored_scorer
from creditbench.studies.results.wording import in_sentence, title
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import StoredStudy


def card_scorers(scorers: list[str]) -> list[str]:
    """The scorers that have a table of points, the one to show first."""
    cards = [name for name in scorers if tags_of(name).has_points]
    return sorted(cards, key=lambda name: not tags_of(name).has_whole_points)


def scorecard_of(study: StoredStudy) -> Scorecard:
    """The run's scorecard, or else the one inside its hybrid or behind its short card."""
    names = (name for name in study.model_names if tags_of(name).starts_from_beliefs)
    scorer = stored_scorer(study, next(names, SCORECARD))
    assert isinstance(scorer, StartsFromBeliefs)
    return scorer.scorecard


def whole_card_name(scorers: list[str], name: str | None) -> str:
    """The given name, or else that of the first card of whole points among the scorers."""
    return name or next((each for each in whole_cards() if each in scorers), WOE_CARD)


def whole_card(study: StoredStudy, name: str | None = None) -> WholePoints:
    """The named card of whole points, or else the run's first."""
    scorer = stored_scorer(study, whole_card_name(study.model_names, name))
    if not scorer.tags.has_whole_points:
        raise InputError(f"{scorer.title} has no bins to edit. Those of {' and '.join(whole_cards())} can be.")
    assert isinstance(scorer, WholePoints)
    return scorer


def card_verdict(study: StoredStudy[RunSettings], name: str) -> Message:
    """The headline of a card of whole points."""
    card, settings = whole_card(study, name).card_, study.settings
    lines = len(card.table(briefly=True))
    sentences = [Message("card-size", factors=len(card.factors), lines=lines, **dict(card.scaling))]
    if study.loans.schema.target:
        labels = study.test_labels
        sentences.append(Message("card-auc", auc=labels.auc(study.scored(name).test), n=len(labels)))
    if study.scored(name).teacher_test is not None and (cost := compression(study)):
        sentences.append(cost["verdict"])
    if fit := bins_fit(study, name):
        sentences.append(fit["verdict"])
    if settings.parent and settings.bins:
        sentences.append(Message("card-edited", parent=settings.parent, edits=len(settings.bins.edits)))
    return paragraph(sentences)


def compression(study: StoredStudy) -> dict[str, Any] | None:
    """The short card's test AUC against its teacher's. None without such a card, or without outcomes."""
    for result in map(study.scored, study.model_names):
        if result.teacher_test is not None and study.loans.schema.target is not None:
            labels, teacher = study.test_labels, study.of_kind(RunSettings).settings.teacher
            cost = labels.delong(result.teacher_test, result.test).difference
            figures = {"teacher_auc": labels.auc(result.teacher_test), "auc_cost": cost}
            verdict = Message("card-compression", teacher=in_sentence(teacher), **figures)
            return {"teacher": teacher, **figures, "verdict": verdict}
    return None


def bins_fit(study: StoredStudy, name: str | None = None) -> dict[str, Any] | None:
    """A card's test AUC against that of bins found afresh. None unless its bins were given, and there are outcomes."""
    name = whole_card_name(study.model_names, name)
    if name not in study.model_names or (fresh := study.scored(name).fresh_bins_test) is None:
        return None
    figures = {
        "fresh_auc": study.test_labels.auc(fresh),
        "auc_cost": study.test_labels.delong(fresh, study.scored(name).test).difference,
    }
    return {"scorer": name, **figures, "verdict": Message("bins-fit", **figures)}


def bins_warnings(study: StoredStudy) -> list[Message]:
    """A warning for each card that its given bins make clearly worse."""
    warnings = []
    for name in whole_cards():
        if (fit := bins_fit(study, name)) and fit["auc_cost"].above(0):
            note = Message("bins-fit-badly", auc_cost=fit["auc_cost"])
            warnings.append(Message("about-scorers", scorers=[title(name)], note=note))
    return warnings


def left_out_table(plan: BinPlan) -> pd.DataFrame:
    """Each column that is not on the card, with the reason."""
    reasons = [(name, factor.left_out) for name, factor in plan.factors.items() if factor.left_out]
    return pd.DataFrame(reasons, columns=["column", "why_left_out"])


def edit_table(plan: BinPlan) -> pd.DataFrame:
    """The analyst's edits, in order."""
    return pd.DataFrame(map(dict, plan.edits), columns=["column", "change", "note"])


def prior_table(scorecard: Scorecard, card: PointsCard) -> pd.DataFrame:
    """Each factor of a scorecard with its prior in words and its range of points, the widest first."""
    rows = [
        {
            "column": factor.name,
            "factor": factor.label,
            "prior": _prior_in_words(factor),
            "points_range": float(np.ptp(scaled.points)),
            "objection": factor.objection,
        }
        for factor, scaled in zip(scorecard.priors_, card.factors, strict=True)
    ]
    return pd.DataFrame(rows).sort_values("points_range", ascending=False)


def _prior_in_words(factor: PriorFactor) -> str:
    if factor.belief is None and factor.riskiest_level is not None:
        return f"riskiest: {factor.riskiest_level}"
    if not factor.belief:
        return "no view"
    sureness = "enforced"
    if not factor.enforced:
        sureness = "sure" if abs(factor.belief) > 0.6 else "unsure"
    subject = "yes"
    if factor.bins.edges is not None or factor.bands:
        subject = "more"
    return f"{subject} is {'riskier' if factor.belief > 0 else 'safer'} ({sureness})"
