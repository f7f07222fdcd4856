"""Two models on one file: who swaps in, and who swaps out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.lending.later_sample import LaterSample, Watch, date_of_application, dates_in, later_sample, old_enough
from creditbench.lending.swaps import BOTH, SWAPPED_IN, SWAPPED_OUT, swap_sets, swap_table
from creditbench.messages import Message, paragraph
from creditbench.metrics.estimate import each_weight
from creditbench.models.applicants import ApplicantFile, ApplicantReading
from creditbench.models.scored_columns import with_results
from creditbench.portfolio.files.reader import Source
from creditbench.portfolio.sample.target import UNLABELLED
from creditbench.workbench.batches import file_warnings
from creditbench.workbench.model import Model
from creditbench.workbench.questioning import Consent, load_with_answers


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
        """Say how many each model approves, and how many swap in and out."""
        sets = self.sets.set_index("set")
        rows = sets["n"].to_dict()
        counts = {
            "n": sum(rows.values()),
            "by_first": rows[BOTH] + rows[SWAPPED_OUT],
            "by_second": rows[BOTH] + rows[SWAPPED_IN],
            "swapped_in": rows[SWAPPED_IN],
            "swapped_out": rows[SWAPPED_OUT],
        }
        sentences = [Message("swaps", first=self.names[0], second=self.names[1], **counts)]
        if self.sample.weights is not None:
            by_first = sets["share"][[BOTH, SWAPPED_OUT]].sum()
            by_second = sets["share"][[BOTH, SWAPPED_IN]].sum()
            sentences.append(Message("swaps-by-weight", by_first=by_first, by_second=by_second))
        if self.sample.unapplied:
            sentences.append(Message("design-not-applied"))
        return paragraph(sentences)


def compare(
    first: Model, second: Model, source: Source, reading: ApplicantReading, watch: Watch, consent: Consent | None = None
) -> Swaps:
    """Decide one file by two models. Each reads it by its own rules, and nothing is logged."""
    files = [load_with_answers(model, source, reading, consent) for model in (first, second)]
    old, new = (model.decide_all(file.applicants, False) for model, file in zip((first, second), files, strict=True))
    read = files[0].portfolio
    sample = _shared_sample(first, second, files, watch)
    dates = dates_in(read, watch.time_column or date_of_application(read, first.baseline.time_column))
    months = first.baseline.window_months or second.baseline.window_months
    outcomes, window_notes = old_enough(sample, dates, watch, months)
    sets = swap_sets(old.approved, new.approved)
    results = pd.DataFrame(
        {
            "first_pd": old.pds,
            "first_decision": old.decisions,
            "second_pd": new.pds,
            "second_decision": new.decisions,
            "swap": sets,
        }
    )
    counts = sample.counts
    weights = each_weight(sample.weights, len(counts))[counts]
    table = swap_table(sets[counts], outcomes[counts], weights, first_pd=old.pds[counts], second_pd=new.pds[counts])
    if not counts.all():
        results["left_out"] = sample.left_out
    warnings = [*sample.unapplied, *sample.notes, *window_notes, *file_warnings(files[0]), *file_warnings(files[1])]
    warnings += [f"{model.name}: {caution}" for model in (first, second) for caution in model.unchosen_cutoff()]
    applicants = with_results(read.cells, results)
    return Swaps((first.name, second.name), table, applicants, sample, list(dict.fromkeys(warnings)))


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
