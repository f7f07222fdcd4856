"""What a run found. Each verdict says no more than its interval or test allows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from creditbench.estimators.card.scorecard import Scorecard
from creditbench.estimators.registry import SCORECARD, tags_of
from creditbench.messages import Message, paragraph
from creditbench.metrics.estimate import Estimate
from creditbench.metrics.fairness import FEWEST_TO_COMPARE, FOUR_FIFTHS, comparable, disparities
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.study import StoredStudy

ALPHA = 0.05
MOST_PAIRS_SPELLED_OUT = 3
_GROUPS_NAMED = 8


def comparison(first: str, second: str, n: int, difference: Estimate, p: float | None) -> Message:
    """Whether one of two scorers ranks better. `difference` is the first's AUC minus the second's."""
    if p is None or difference.value is None:
        return Message("cannot-compare", first=first, second=second, reason=difference.reason or "too few loans")
    if p >= ALPHA:
        return Message("cannot-tell-apart", n=n, first=first, second=second)
    if difference.value > 0:
        return Message("ranks-better", better=first, worse=second)
    return Message("ranks-better", better=second, worse=first)


def differs(pair: dict[str, Any]) -> bool:
    """Whether the test tells the two of a row of paired tests apart."""
    return pair["delong_p_holm"] is not None and pair["delong_p_holm"] < ALPHA


def level_pairs(pairs: list[dict[str, Any]]) -> list[Message]:
    """What the test still shows of pairs that it does not tell apart, such as a gap that it rules out for them all."""
    sentences = []
    gaps = [pair["gap_ruled_out"] for pair in pairs]
    if gaps and None not in gaps:
        sentences.append(Message("gap-ruled-out", gap=max(gaps)))
    # The table shows such a pair's interval clear of zero, which would seem to contradict the verdict.
    if alone := sum(pair["delong_p"] is not None and pair["delong_p"] < ALPHA for pair in pairs):
        sentences.append(Message("only-when-alone", pairs=alone))
    return sentences


def pair_verdict(pair: dict[str, Any], worded: Callable[[str], str] = in_sentence) -> Message:
    """The `comparison` for one row of a table of paired tests, such as `Scores.pairs`."""
    names = worded(pair["a"]), worded(pair["b"])
    return comparison(*names, pair["n"], pair["auc_difference"], pair["delong_p_holm"])


def differences(table: pd.DataFrame) -> list[Message]:
    """Say which cells of an ablation differ: each pair of a small grid, those that differ first, or else a count."""
    pairs = table.to_dict("records")
    apart = [pair for pair in pairs if differs(pair)]
    level = [pair for pair in pairs if not differs(pair)]
    if len(level) > 1 and not apart and all(pair["delong_p"] is not None for pair in level):
        return [Message("no-cells-differ", n=min(pair["n"] for pair in level)), *level_pairs(level)]
    if len(pairs) > MOST_PAIRS_SPELLED_OUT:
        return [Message("pairs-that-differ", differ=len(apart), pairs=len(pairs))]
    return [*(pair["verdict"] for pair in apart + level), *level_pairs(level)]


def ranking_verdict(scores: Scores) -> Message:
    """The scorer with the highest AUC, which others it is shown to beat, and what rests on text or on suspects."""
    text = scores.text_value.verdict if scores.text_value else None
    if further := [sentence for sentence in (text, suspects_verdict(scores)) if sentence]:
        return paragraph([_leader(scores), *further])
    return _leader(scores)


def suspects_verdict(scores: Scores) -> Message | None:
    """The AUC with and without the suspect columns, if the run scores any."""
    if not (found := scores.suspects) or found["auc_with"].value is None:
        return None
    areas = {name: found[name] for name in ("auc_with", "auc_without")}
    return Message("with-and-without-suspects", columns=found["columns"], scorer=in_sentence(found["scorer"]), **areas)


def _leader(scores: Scores) -> Message:
    if not scores.is_labelled:
        return Message("not-validated")
    best = scores.leaderboard.iloc[0]
    name, area = best["scorer"], best["auc"]
    if area.value is None:
        return Message("auc-undefined", auc=area)
    if not area.above(0.5):
        return Message("all-at-chance", n=best["n"], auc=area)
    if len(scores.values) == 1:
        return Message("only-auc", scorer=in_sentence(name), auc=area)
    sentences = [Message("highest-auc", scorer=in_sentence(name), auc=area)]
    return paragraph(sentences + against_the_others(name, scores.pairs, in_sentence))


def against_the_others(name: str, pairs: pd.DataFrame, worded: Callable[[str], str]) -> list[Message]:
    """What the paired tests say of one scorer, which the sentences call "it"."""
    beaten, ahead = [], []
    level_by_rows: dict[int, dict[str, dict[str, Any]]] = {}
    for pair in pairs.to_dict("records"):
        if name not in (pair["a"], pair["b"]):
            continue
        (other,) = {pair["a"], pair["b"]} - {name}
        if not differs(pair):
            level_by_rows.setdefault(pair["n"], {})[worded(other)] = pair
        elif (pair["auc_difference"].value > 0) == (pair["a"] == name):
            beaten.append(worded(other))
        else:
            ahead.append(worded(other))
    sentences = []
    if beaten:
        sentences.append(Message("beats-others", others=beaten))
    if ahead:
        sentences.append(Message("trails-others", others=ahead))
    for n, level in level_by_rows.items():
        sentences += [Message("level-with-others", n=n, others=list(level)), *level_pairs(list(level.values()))]
    return sentences


def calibration_verdict(scores: Scores) -> Message:
    """Whose PDs match the outcomes, and whose do not."""
    names = [name for name in scores.probabilities if not tags_of(name).is_yardstick] or scores.probabilities
    if not names:
        return Message("no-probabilities")
    sound, sentences = [], []
    for name in names:
        if fault := _calibration_fault(scores, name):
            sentences.append(fault)
        else:
            sound.append(in_sentence(name))
    if sound:
        sentences.insert(0, Message("well-calibrated", scorers=sound))
    return paragraph(sentences)


def _calibration_fault(scores: Scores, name: str) -> Message | None:
    figures, (outcomes, pds, weights) = scores.summaries[name].figures, scores.scored(name)
    slope, intercept, scorer = figures["slope"], figures["intercept"], in_sentence(name)
    level = {
        "scorer": scorer,
        "mean_pd": np.average(pds, weights=weights),
        "rate": np.average(outcomes, weights=weights),
    }
    if (figures["ece"].value or 0) > (figures["ece_by_chance"].high or 0):
        return Message("miscalibrated", ece=figures["ece"].value, **level)
    if slope.below(1):
        return Message("pds-too-extreme", scorer=scorer, slope=slope)
    if slope.above(1):
        return Message("pds-too-timid", scorer=scorer, slope=slope)
    if intercept.below(0) or intercept.above(0):
        return Message("pds-off-level", intercept=intercept, **level)
    return None


def fairness_verdict(scorer: str, table: pd.DataFrame) -> Message:
    """For one scorer's groups, by one grouping: who is approved least, who is ranked worst, and who is left out."""
    compared, ratio = comparable(table), disparities(table)["adverse_impact_ratio"]
    sentences = [_impact(ratio)]
    if ratio.value is not None:
        rated = [row for row in compared.to_dict("records") if row["approval_rate"].value is not None]
        worst, *_, best = sorted(rated, key=lambda row: row["approval_rate"].value)
        extremes = {"worst": _approved(worst), "best": _approved(best)}
        left_out = table.drop(compared.index)
        if left_out.empty:
            sentences.insert(0, Message("approved-least", **extremes))
        else:
            sentences.insert(0, Message("approved-least-of-the-large", fewest=FEWEST_TO_COMPARE, **extremes))
            groups = [_approved(row) for row in left_out.to_dict("records")]
            sentences.append(Message("too-small-to-compare", fewest=FEWEST_TO_COMPARE, groups=groups[:_GROUPS_NAMED]))
    ranked = [row for row in table.to_dict("records") if row["auc"].value is not None]
    if len(ranked) > 1:
        sentences.append(_served_worst(scorer, min(ranked, key=lambda row: row["auc"].value)))
    return paragraph(sentences)


def _approved(row: dict[str, Any]) -> Message:
    return Message("group-approved", group=row["group"], rate=row["approval_rate"].value or 0, n=row["n"])


def _served_worst(scorer: str, row: dict[str, Any]) -> Message:
    found = {"scorer": in_sentence(scorer), "group": row["group"], "auc": row["auc"], "n": row["n"]}
    if row["auc_gap"].below(0) and not row["small"]:
        return Message("served-worst", **found)
    return Message("served-worst-by-chance", **found)


def _impact(ratio: Estimate) -> Message:
    if ratio.value is None:
        return Message("impact-undefined", ratio=ratio)
    if ratio.value >= FOUR_FIFTHS:
        return Message("impact-passes", ratio=ratio)
    if ratio.below(FOUR_FIFTHS):
        return Message("impact-clearly-fails", ratio=ratio)
    return Message("impact-fails", ratio=ratio)


def drivers_verdict(name: str, ranking: pd.DataFrame) -> Message:
    """The three columns at the top of a scorer's ranking."""
    return Message("relies-on", scorer=in_sentence(name), labels=ranking["label"].head(3).tolist())


def rationales_verdict(table: pd.DataFrame) -> Message:
    """Say how many rationales of a `rationale_table` are flagged, and how far they agree with SHAP."""
    sentences = [Message("rationales-flagged", flagged=int(table["flags"].map(bool).sum()), total=len(table))]
    if not np.isnan(agreement := table["shap_agreement"].mean()):
        sentences.append(Message("rationales-agreement", share=agreement))
    return paragraph(sentences)


def runs_verdict(a: str, b: str, compared: dict[str, Any]) -> Message:
    """Say which of two runs ranks better, given the result of `compare_runs`."""
    names = f"{in_sentence(a)} here", f"{in_sentence(b)} there"
    sentence = comparison(*names, compared["n"], compared["auc_difference"], compared["delong_p"])
    if compared["shared"] == compared["n"]:
        return paragraph([sentence, Message("runs-paired")])
    if compared["shared"]:
        return paragraph([sentence, Message("runs-overlap", shared=compared["shared"])])
    return paragraph([sentence, Message("runs-unpaired")])


def scorecard_verdict(study: StoredStudy, card: Scorecard) -> Message:
    """What the card was learned from, and its part in any hybrid."""
    sentences = [Message("scorecard-sources", factors=len(card.priors_), labels=card.labels_)]
    if not card.labels_:
        sentences += [Message("scorecard-assumed-rate", rate=study.settings.default_rate), Message("not-validated")]
    for name in study.model_names:
        if tags_of(name).blends_card_and_trees:
            weights = study.scored(name).params
            sentences.append(Message("scorecard-share", share=weights[SCORECARD] / sum(weights.values())))
    return paragraph(sentences)
