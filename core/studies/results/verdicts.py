"""Findings in words. Each says no more than its interval or test allows."""

from typing import Any

import numpy as np
import pandas as pd

from creditbench.estimators.card.scorecard import Scorecard
from creditbench.estimators.registry import BASELINES
from creditbench.metrics.estimate import Estimate
from creditbench.portfolio.values.text import counted
from creditbench.studies.results.guesses import guess_warnings
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.wording import capitalized, in_sentence, title
from creditbench.studies.study import Study

ALPHA = 0.05
FOUR_FIFTHS = 0.8
_FEW_BAD_LOANS = 10
NOT_VALIDATED = "These PDs are not validated: there are no outcomes to check them against."
STRONGER_MODEL = (
    "An LLM goes by what the labels and categories say, so check those in the dictionary. For a stronger model, "
    "choose an endpoint such as Ollama or OpenAI, or a larger GGUF file."
)


def comparison(first: str, second: str, n: int, difference: Estimate, p: float | None) -> str:
    if p is None or difference.value is None:
        return f"{capitalized(first)} and {second} cannot be compared: {difference.reason or 'too few loans'}."
    if p >= ALPHA:
        return f"These {n:,} applicants cannot tell {first} and {second} apart."
    better, worse = (first, second) if difference.value > 0 else (second, first)
    return f"{capitalized(better)} ranks better than {worse}."


def pair_verdict(pair: dict[str, Any]) -> str:
    names = in_sentence(pair["a"]), in_sentence(pair["b"])
    return comparison(*names, pair["n"], pair["auc_difference"], pair["delong_p_holm"])


def _joined(names: list[str]) -> str:
    *first, last = map(in_sentence, names)
    return f"{', '.join(first)} and {last}" if first else last


def ranking_verdict(scores: Scores) -> str:
    if not scores.is_labelled:
        return NOT_VALIDATED
    best = scores.leaderboard.iloc[0]
    name, area = best["scorer"], best["auc"]
    if area.value is None:
        return f"The AUC is {area}."
    if not area.above(0.5):
        return (
            f"No scorer is shown to rank better than chance on these {best['n']:,} applicants. The best AUC is {area}."
        )
    beaten: list[str] = []
    level: list[str] = []
    for pair in scores.pairs.to_dict("records"):
        if name in (pair["a"], pair["b"]):
            other = pair["b"] if pair["a"] == name else pair["a"]
            ahead = ((pair["auc_difference"].value or 0) > 0) == (pair["a"] == name)
            is_clear = pair["delong_p_holm"] is not None and pair["delong_p_holm"] < ALPHA
            (beaten if is_clear and ahead else level).append(other)
    claim = "the highest AUC," if beaten or level else "an AUC of"
    sentences = [f"{capitalized(in_sentence(name))} has {claim} {area}."]
    sentences += [f"It ranks better than {_joined(beaten)}."] if beaten else []
    sentences += [f"These {best['n']:,} applicants cannot tell it from {_joined(level)}."] if level else []
    return " ".join(sentences)


def calibration_verdict(scores: Scores) -> str:
    names = [name for name in scores.probabilities if name not in BASELINES] or scores.probabilities
    if not names:
        return "No score here is a probability, so calibration does not apply."
    sound, sentences = [], []
    for name in names:
        figures = scores.summaries[name].figures
        if (figures["ece"].value or 0) <= (figures["ece_by_chance"].high or 0):
            sound.append(name)
        else:
            outcomes, pds = scores.scored(name)
            sentences.append(
                f"The PDs of {in_sentence(name)} are off by more than chance explains (ECE "
                f"{figures['ece'].value:.3f}): they average {pds.mean():.0%}, and {outcomes.mean():.0%} went bad."
            )
    fine = (
        [f"The PDs of {_joined(sound)} match the outcomes as closely as this many applicants can show."]
        if sound
        else []
    )
    return " ".join(fine + sentences)


def fairness_verdict(table: pd.DataFrame, disparity: dict[str, Any]) -> str:
    """For one scorer and one grouping."""
    ranked = [row for row in table.to_dict("records") if row["auc"].value is not None]
    ranked = [row for row in ranked if not row["small"]] or ranked
    sentences = []
    if len(ranked) > 1:
        worst = min(ranked, key=lambda row: row["auc"].value)
        sure = "which is below the overall AUC" if worst["auc_gap"].below(0) else "a gap that could be chance"
        sentences.append(
            f"{capitalized(in_sentence(worst['scorer']))} serves “{worst['group']}” worst: AUC {worst['auc']} "
            f"on {worst['n']:,} applicants, {sure}."
        )
    impact = disparity["adverse_impact_ratio"]
    if impact.value is None:
        return " ".join([*sentences, f"The adverse-impact ratio is {impact}."])
    standing = (
        "at or above" if impact.value >= FOUR_FIFTHS else "clearly below" if impact.below(FOUR_FIFTHS) else "below"
    )
    return " ".join(
        [*sentences, f"The adverse-impact ratio is {impact:.2f}, {standing} the four-fifths rule of thumb."]
    )


def failure_warnings(study: Study) -> list[str]:
    """For any kind of study: the calls that failed at the latest attempt."""
    usage = study.record.usage
    if not usage.get("failed"):
        return []
    cause = next(iter(usage.get("errors", {})), "see the call log")
    return [
        f"{counted(usage['failed'], 'LLM call')} failed ({cause}). What they were for is missing, and is left out of "
        "every figure. Resume to try them again."
    ]


def run_warnings(study: Study, scores: Scores) -> list[str]:
    """What qualifies a run's figures."""
    warnings = [
        f"{title(name)}: {note}." for name in study.model_names for note in study.results[name].facts["warnings"]
    ]
    warnings += guess_warnings(study)
    if scores.is_labelled and (bad := int(scores.outcomes.sum())) < _FEW_BAD_LOANS:
        advice = " Cross-validation (Comparison, Robustness) tests on every labelled loan." if study.model_names else ""
        warnings.append(f"The test rows hold only {counted(bad, 'bad loan')}, too few to judge a scorer by.{advice}")
    if "llm" in study.model_names:
        totals = study.results["llm"].facts["totals"]
        if pending := study.results["llm"].facts.get("pending"):
            warnings.append(
                f"The LLM has not yet scored {pending:,} of the {len(study.book.test):,} test applicants, so its "
                "figures rest on fewer than the others', and its PDs may still shift."
            )
        if study.settings.prompt.is_centred and study.default_rate is None:
            warnings.append(
                "The LLM's PDs are raw, and only their order counts. State a default rate (--default-rate)."
            )
        if totals["label_disagreements"]:
            warnings.append(
                f"In {totals['label_disagreements']:,} replies the LLM's label disagrees with its own probability. "
                "The probability decides."
            )
        area = scores.summaries["llm"].figures["auc"]
        if area.value is not None and not area.above(0.5):
            warnings.append(f"The LLM is not shown to rank better than chance: AUC {area}. {STRONGER_MODEL}")
    if study.record.kind == "evaluation":
        backwards = (name for name, summary in scores.summaries.items() if summary.figures["auc"].below(0.5))
        warnings += [
            f"{name!r} ranks backwards. If a higher score means safer, say so (--higher-is-safer)."
            for name in backwards
        ]
    return warnings


def drivers_verdict(name: str, ranking: pd.DataFrame) -> str:
    return f"{capitalized(in_sentence(name))} relies most on {', '.join(ranking['label'].head(3))}."


def rationales_verdict(table: pd.DataFrame) -> str:
    flagged, agreement = int(table["flags"].map(bool).sum()), table["shap_agreement"].mean()
    sentence = f"The audit flags {flagged:,} of {counted(len(table), 'rationale')}."
    if np.isnan(agreement):
        return sentence
    return f"{sentence} On average one mentions {agreement:.0%} of the three columns that matter most by SHAP."


def runs_verdict(a: str, b: str, compared: dict[str, Any]) -> str:
    names = f"{in_sentence(a)} here", f"{in_sentence(b)} there"
    sentence = comparison(*names, compared["n"], compared["auc_difference"], compared["delong_p"])
    if compared["paired"]:
        return f"{sentence} Both were tested on the same rows, so the test is paired."
    return f"{sentence} Their test rows differ, so the test is unpaired, and one book may simply be easier."


def scorecard_verdict(study: Study, card: Scorecard) -> str:
    sentences = [
        f"{counted(len(card.factors_), 'factor')}, from the LLM's beliefs and {counted(card.labels_, 'labelled loan')}."
    ]
    if not card.labels_:
        sentences.append(f"They assume a default rate of {study.settings.default_rate:.1%}. {NOT_VALIDATED}")
    if "hybrid" in study.model_names:
        weights = study.results["hybrid"].facts["params"]["weights"]
        sentences.append(f"It carries {weights['scorecard'] / sum(weights.values()):.0%} of the hybrid's weight.")
    return " ".join(sentences)
