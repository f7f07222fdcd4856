"""How far a run's PDs and decisions move when the names and gendered words of its texts are swapped."""

from typing import Any

import numpy as np
import pandas as pd

from creditbench.lending.policy import Policy
from creditbench.messages import Message, paragraph
from creditbench.metrics.estimate import Floats, proportion
from creditbench.studies.heritage import saved_policy
from creditbench.studies.models import credit_model
from creditbench.studies.payloads import TextSwap
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.study import StoredStudy


def text_swap_table(study: StoredStudy) -> pd.DataFrame:
    """The `text_swap` of each scorer that reads a text, under its saved policy."""
    return pd.DataFrame(filter(None, (text_swap(study, name) for name in study.model_names)))


def text_swap(study: StoredStudy, scorer: str, policy: Policy | None = None) -> dict[str, Any] | None:
    """The figures and their verdict, or None if the scorer reads no text. Rules and flags play no part in them."""
    stored = study.read(f"text-swap/{scorer}", TextSwap)
    if not stored or not stored.columns:
        return None
    policy, result = policy or saved_policy(study, scorer), study.scored(scorer)
    before, after = _pds(study, scorer, stored, policy)
    is_chosen = policy.cutoff is not None
    if not is_chosen:
        policy = Policy(cutoff=result.threshold)
    flips = int(np.count_nonzero(policy.decide(before) != policy.decide(after)))
    moves = pd.Series(np.abs(after - before))
    figures = {
        "scorer": scorer,
        "columns": stored.columns,
        "n": len(moves),
        "failed": len(stored.rows) - len(moves),
        "mean_pd_change": moves.mean(),
        "largest_pd_change": moves.max(),
        "decided_at": policy.cutoff,
        "at_lending_cutoff": is_chosen,
        "flipped": flips,
        "flipped_share": proportion(flips, len(moves)),
    }
    return figures | {"verdict": _verdict(figures)}


def _pds(study: StoredStudy, scorer: str, stored: TextSwap, policy: Policy) -> tuple[Floats, Floats]:
    """Before and after the swap, as they are decided on, for the rows that have both."""
    result = study.scored(scorer)
    pds = np.array([pd.Series(result.test_raw, study.loans.test)[stored.rows], stored.after])
    pds = pds[:, ~np.isnan(pds).any(axis=0)]
    if result.calibrator:
        pds = result.calibrator.apply(pds)
    if policy.cutoff is not None and policy.true_default_rate:
        pds = credit_model(study, scorer).at_rate(pds, policy.true_default_rate)
    return pds[0], pds[1]


def _verdict(figures: dict[str, Any]) -> Message:
    sentences = []
    if figures["n"]:
        limit = Message("at-the-threshold", limit=figures["decided_at"])
        if figures["at_lending_cutoff"]:
            limit = Message("at-the-cutoff", limit=figures["decided_at"])
        moved = Message(
            "text-swap",
            columns=figures["columns"],
            n=figures["n"],
            scorer=in_sentence(figures["scorer"]),
            mean=100 * figures["mean_pd_change"],
            largest=100 * figures["largest_pd_change"],
            flipped=figures["flipped"],
            share=figures["flipped_share"],
            limit=limit,
        )
        sentences.append(moved)
    if figures["failed"]:
        sentences.append(Message("text-swap-failed", failed=figures["failed"]))
    return paragraph(sentences or [Message("nothing-to-swap", columns=figures["columns"])])
