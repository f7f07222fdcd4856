"""Two models on one file: who swaps in, and who swaps out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.lending.later_sample import LaterSample, Watch, date_of_application, dates_in, later_sample, old_enough
from creditbench.messages import Message, paragraph
from creditbench.metrics.estimate import Floats, bad_rate, each_weight, weights_at
from creditbench.models.applicants import ApplicantFile, load_applicants
from creditbench.options import Flat, take
from creditbench.portfolio.files.reader import Source
from creditbench.portfolio.sample.target import UNLABELLED, Outcomes
from creditbench.workbench.batches import file_warnings
from creditbench.workbench.model import Model

_SETS = ["approved by neither", "swapped in", "swapped out", "approved by both"]


@dataclass(frozen=True)
class Swaps:
    """Someone swaps in if the second model approves them and the first does not. A referral is no approval."""

    names: tuple[str, str]
    sets: pd.DataFrame
    """Of the rows that count. `n` counts rows, and the other figures follow any weights."""
    applicants: pd.DataFrame
    """All the file's rows, with both models' PDs and decisions, and why any is `left_out` of the sets."""
    sample: LaterSample
    warnings: list[str]

    @property
    def verdict(self) -> Message:
        """The sizes of the sets."""
        sets = self.sets.set_index("set").loc[_SETS]
        neither, swapped_in, swapped_out, both = sets["n"].tolist()
        counts = {"by_first": both + swapped_out, "by_second": both + swapped_in}
        counts |= {"swapped_in": swapped_in, "swapped_out": swapped_out, "n": neither + swapped_in + swapped_out + both}
        sentences = [Message("swaps", first=self.names[0], second=self.names[1], **counts)]
        if self.sample.weights is not None:
            _, share_in, share_out, share_both = sets["share"].tolist()
            sentences.append(
                Message("swaps-by-weight", by_first=share_both + share_out, by_second=share_both + share_in)
            )
        if self.sample.unapplied:
            sentences.append(Message("design-not-applied"))
        return paragraph(sentences)


def compare(first: Model, second: Model, source: Source, flat: Flat) -> Swaps:
    """Each reads the file by its own rules, and nothing is logged. `flat` may hold the fields of `Watch`."""
    options = dict(flat)
    watch = Watch(**take(options, Watch.model_fields))
    files = [load_applicants(model.credit_model.inputs, source, options) for model in (first, second)]
    old, new = (model.decide_all(file.applicants, False) for model, file in zip((first, second), files, strict=True))
    read, sample = files[0].portfolio, _shared_sample(first, second, files, watch)
    dates = dates_in(read, watch.time_column or date_of_application(read, first.baseline.time_column))
    months = first.baseline.window_months or second.baseline.window_months
    outcomes, window_notes = old_enough(sample, dates, watch, months)
    results = pd.DataFrame(
        {
            "first_pd": old.pds,
            "first_decision": old.decisions,
            "second_pd": new.pds,
            "second_decision": new.decisions,
            "swap": np.array(_SETS)[2 * old.approved + new.approved],
        }
    )
    counts = sample.counts
    sets = _sets(results[counts], outcomes[counts], each_weight(sample.weights, len(counts))[counts])
    if not counts.all():
        results["left_out"] = sample.left_out
    results = results.rename(columns={name: f"creditbench_{name}" for name in results if name in read.cells})
    warnings = [*sample.unapplied, *sample.notes, *window_notes, *file_warnings(files[0]), *file_warnings(files[1])]
    warnings += [f"{model.name}: {caution}" for model in (first, second) for caution in model.unchosen_cutoff()]
    applicants = pd.concat([read.cells, results], axis=1)
    return Swaps((first.name, second.name), sets, applicants, sample, list(dict.fromkeys(warnings)))


def _shared_sample(first: Model, second: Model, files: list[ApplicantFile], watch: Watch) -> LaterSample:
    """Both are judged on the rows that neither excludes, by the first's outcomes and weights, or else the second's."""
    own = later_sample(first.credit_model.inputs, first.design, files[0].portfolio, watch)
    design = second.design
    if design and own.weights is not None:
        design = design.replace(weight_column=None)
    other = later_sample(second.credit_model.inputs, design, files[1].portfolio, watch)
    left_out = np.where(own.counts, other.left_out, own.left_out)
    if not (left_out == "").any():
        raise InputError(f"No row is left once the exclusions of both {first.name} and {second.name} are applied.")
    outcomes = own.outcomes if (own.outcomes != UNLABELLED).any() else other.outcomes
    return LaterSample(
        left_out=left_out,
        outcomes=np.where(left_out == "", outcomes, np.int8(UNLABELLED)),
        weights=other.weights if own.weights is None else own.weights,
        notes=own.notes + other.notes,
        unapplied=own.unapplied + other.unapplied,
    )


def _sets(results: pd.DataFrame, outcomes: Outcomes, weights: Floats) -> pd.DataFrame:
    sets = []
    for name in reversed(_SETS):
        members = (results["swap"] == name).to_numpy()
        loans, judged = weights[members], members & (outcomes != UNLABELLED)
        figures = {"set": name, "n": int(members.sum()), "share": loans.sum() / weights.sum()}
        for column in ("first_pd", "second_pd"):
            figures[column] = np.average(results[column][members], weights=loans) if members.any() else np.nan
        sets.append(figures | {"bad_rate": bad_rate(outcomes[judged], weights_at(weights, judged), "no outcomes")})
    return pd.DataFrame(sets)
