"""Two models on one file: who swaps in, and who swaps out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditbench.messages import Message
from creditbench.metrics.estimate import proportion
from creditbench.models.applicants import load_applicants
from creditbench.options import Flat
from creditbench.portfolio.files.reader import Source
from creditbench.portfolio.sample.target import later_outcomes
from creditbench.workbench.lender import Lender
from creditbench.workbench.summaries import file_warnings

_SETS = ["approved by neither", "swapped in", "swapped out", "approved by both"]


@dataclass(frozen=True)
class Swaps:
    """Someone swaps in if the second model approves them and the first does not. A referral is no approval."""

    names: tuple[str, str]
    sets: pd.DataFrame
    applicants: pd.DataFrame
    """The file's rows, with both models' PDs and decisions."""
    warnings: list[str]

    @property
    def verdict(self) -> Message:
        """The sizes of the sets."""
        _, swapped_in, swapped_out, both = self.sets.set_index("set").loc[_SETS, "n"].tolist()
        counts = {"by_first": both + swapped_out, "by_second": both + swapped_in, "n": len(self.applicants)}
        first, second = self.names
        return Message("swaps", first=first, second=second, swapped_in=swapped_in, swapped_out=swapped_out, **counts)


def compare(first: Lender, second: Lender, source: Source, options: Flat) -> Swaps:
    """Each reads the file by its own rules. Nothing is logged."""
    files = [load_applicants(lender.model.inputs, source, options) for lender in (first, second)]
    old, new = (lender.decide(file.applicants, False) for lender, file in zip((first, second), files, strict=True))
    read = files[0].portfolio
    outcomes, findings = later_outcomes(read.cells, read.table, first.model.inputs.target, None, ())
    results = pd.DataFrame(
        {
            "first_pd": old.pds,
            "first_decision": old.decisions,
            "second_pd": new.pds,
            "second_decision": new.decisions,
            "swap": np.array(_SETS)[2 * old.approved + new.approved],
        }
    )
    sets = []
    for name in reversed(_SETS):
        members = (results["swap"] == name).to_numpy()
        known = outcomes[members & (outcomes >= 0)]
        figures = {"set": name, "n": int(members.sum()), **results.loc[members, ["first_pd", "second_pd"]].mean()}
        sets.append(figures | {"bad_rate": proportion(known.sum(), len(known), "no outcomes")})
    results = results.rename(columns={name: f"creditbench_{name}" for name in results if name in read.cells})
    warnings = dict.fromkeys([*file_warnings(files[0]), *file_warnings(files[1]), *(f.message for f in findings)])
    return Swaps(
        (first.name, second.name), pd.DataFrame(sets), pd.concat([read.cells, results], axis=1), list(warnings)
    )
