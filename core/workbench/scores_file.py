"""A study's test rows as they are handed out: the PDs, and why any of them would go to a person."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from creditbench.messages import Message
from creditbench.models.applicants import Applicants
from creditbench.models.flags import Flags
from creditbench.models.inputs import InputRules
from creditbench.portfolio.split import Rows
from creditbench.studies.models import StaleModelError
from creditbench.studies.results.summaries import predictions
from creditbench.studies.study import StoredStudy
from creditbench.workbench.cutoffs import decided_rows
from creditbench.workbench.model import Model


def scores_file(study: StoredStudy) -> pd.DataFrame:
    """The `predictions`, and for a run the `flags` for which a scorer's policy refers each row.

    Where the scorers differ in that, each also gets its own `NAME_flags`.
    """
    table = predictions(study)
    if study.record.kind != "run":
        return table
    by_scorer = {name: _referring_flags(Model.of_run(study, name)) for name in study.model_names}
    together = _together(by_scorer.values(), len(table))
    table["flags"] = together.texts()
    if all(np.array_equal(own.any(), together.any()) for own in by_scorer.values()):
        return table
    return table.assign(**{f"{name}_flags": own.texts() for name, own in by_scorer.items()})


def _referring_flags(model: Model) -> Flags:
    loans, result = model.study.loans, model.study.scored(model.scorer)
    try:
        decisions = decided_rows(model, model.policy, loans.test, result.test)
    except StaleModelError:
        # It decides nothing any more, but its stored PDs stand, and so do the doubts about them.
        rules = InputRules.of(loans, model.study.columns)
        return Applicants.of(rules, loans.portfolio.table.iloc[loans.test], is_past=True).flags
    referred = decisions.decisions == "refer"
    if result.drawn is not None:
        referred &= result.drawn
    # The want of a cut-off says nothing about a row.
    raised = [(flag, rows[referred[rows]]) for flag, rows in decisions.flags.raised if flag.code != "no-cutoff"]
    return Flags(len(referred), tuple(raised))


def _together(several: Iterable[Flags], size: int) -> Flags:
    """A flag that several scorers raise on a row is given once."""
    by_words: dict[str, tuple[Message, Rows]] = {}
    for flags in several:
        for flag, rows in flags.raised:
            _, earlier = by_words.get(str(flag), (flag, rows))
            by_words[str(flag)] = flag, np.union1d(earlier, rows)
    return Flags(size, tuple(by_words.values()))
