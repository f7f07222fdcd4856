"""What a card's bins, a score's bands and a policy's rules do among loans whose outcomes are known."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from creditbench.binning.card import CardFactor
from creditbench.binning.evidence import Tally
from creditbench.lending.rules import Rule
from creditbench.lending.small_groups import pooled
from creditbench.lending.strategy import weights_of
from creditbench.metrics.estimate import bad_rate
from creditbench.portfolio.sample.design import Marks

_MOST_BANDS = 12


def line_evidence(factor: CardFactor, values: pd.Series, rows: Tally, briefly: bool) -> pd.DataFrame:
    """A row for each of the factor's `lines`: its rows `n`, bad rate, weight of evidence and information value."""
    lines = np.array(factor.line_numbers(briefly))
    size, line_of_row = lines.max() + 1, lines[factor.bins.positions(values)]
    tally = rows.summed(line_of_row, size)
    loans = np.where(tally.loans > 0, tally.loans, np.nan)
    return pd.DataFrame(
        {
            "n": np.bincount(line_of_row, minlength=size),
            "bad_rate": tally.bad / loans,
            "woe": np.where(tally.loans > 0, tally.woe, np.nan),
            "information_value": tally.information,
        }
    )


def score_bands(scored: pd.DataFrame, applicants: pd.DataFrame, pdo: float, edge: float) -> pd.DataFrame:
    """Judged loans in bands of their `score`, the safest first. One starts at `edge`, and a thin one joins the next.

    Approvals are shares of `applicants`, who are those loans and any who were refused.
    """
    scores = scored["score"].to_numpy()
    width = max(round(pdo / 4), 1)
    while np.ptp(scores) > _MOST_BANDS * width:
        width *= 2
    starts = edge + width * np.floor((scores - edge) / width)
    bands = pooled(-starts)
    weights, outcomes = weights_of(scored), scored["bad"].to_numpy()
    loans = np.asarray(weights)
    rows, above = [], math.inf
    for band in range(bands.max() + 1):
        members, so_far = bands == band, bands <= band
        start = -math.inf if so_far.all() else starts[members].min()
        rows.append(
            {
                "score": _band_label(start, above),
                "n": int(members.sum()),
                "bad_rate": bad_rate(outcomes[members], weights[members]),
                "expected_bad_rate": np.average(scored["pd"][members], weights=loans[members]),
                "cumulative_approvals": np.average(applicants["score"] >= start, weights=applicants["weight"]),
                "cumulative_bad_rate": np.average(outcomes[so_far], weights=loans[so_far]),
            }
        )
        above = start
    return pd.DataFrame(rows)


def _band_label(start: float, end: float) -> str:
    if math.isinf(end):
        return "any" if math.isinf(start) else f"{start:g} or more"
    return f"under {end:g}" if math.isinf(start) else f"{start:g} to under {end:g}"


def rule_effects(rules: Sequence[Rule], X: pd.DataFrame, without_rules: pd.DataFrame) -> pd.DataFrame:
    """Whom each rule catches, and their bad rate. `without_rules` is `X` as judged loans, decided by the PD alone."""
    checked = [rule.check(X) for rule in rules]
    catching = np.sum([holds for holds, _ in checked], axis=0)
    stopping = np.sum([holds | is_unknown for holds, is_unknown in checked], axis=0)
    is_approved = (without_rules["decision"] == "approve").to_numpy()
    rows = []
    for rule, (holds, _) in zip(rules, checked, strict=True):
        groups = {
            "all that it catches": holds,
            "those that no other rule catches": holds & (catching == 1),
            "those that would be approved without it": holds & (stopping == 1) & is_approved,
        }
        for who, members in groups.items():
            rows.append({"rule": rule.reason, "action": rule.action, "who": who, **_among(without_rules, members)})
    rows.append(
        {"rule": "(none)", "action": "", "who": "those that no rule catches"} | _among(without_rules, catching == 0)
    )
    return pd.DataFrame(rows)


def _among(judged: pd.DataFrame, members: Marks) -> dict[str, object]:
    return {
        "n": int(members.sum()),
        "share": judged["weight"][members].sum() / judged["weight"].sum(),
        "bad_rate": bad_rate(judged["bad"].to_numpy()[members], weights_of(judged)[members], "no loans"),
    }
