"""What the validation report says about a model: its figures, and what monitoring has found since."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from creditbench.errors import InputError
from creditbench.lending import review
from creditbench.lending.report import ReportFigures, Review
from creditbench.lending.review import ReviewPoint
from creditbench.messages import Message, paragraph
from creditbench.metrics.estimate import Estimate
from creditbench.store.store import Store
from creditbench.studies.results.explanations import leading_scorer
from creditbench.studies.results.records import unflat
from creditbench.studies.results.scores import Scores
from creditbench.studies.study import StoredStudy
from creditbench.workbench.frozen import frozen_as, open_model
from creditbench.workbench.model import Model
from creditbench.workbench.packs import standing, withdrawals
from creditbench.workbench.report.figures import report_figures
from creditbench.workbench.report.subject import Subject


class Validation:
    """A version keeps its figures. Those of a run's scorer, or of a version from before it did, come from the run."""

    def __init__(self, model: Model, scores: Scores | None = None) -> None:
        if not model.kept_report and not model.has_run:
            raise InputError(str(Message("report-needs-its-run", model=model.name, run=model.run)))
        self.model = model
        self._scores = scores

    @cached_property
    def _subject(self) -> Subject:
        return Subject(self.model, self._scores)

    @cached_property
    def figures(self) -> ReportFigures:
        """All that the report says, but for monitoring and the commentary."""
        return self.model.kept_report or report_figures(self._subject)

    @cached_property
    def all_packs(self) -> list[dict[str, Any]]:
        """The monitoring packs of the version, or of the versions that equal a run's model and policy."""
        versions = [self.model.version] if self.model.version else frozen_as(self.model)
        return [pack for version in versions for pack in self.model.store.packs.of(version)]

    @cached_property
    def packs(self) -> list[dict[str, Any]]:
        """The packs that are not withdrawn, in the order of time."""
        return standing(self.all_packs)

    @property
    def ranking(self) -> pd.DataFrame:
        """Gini and KS on the training rows, out of fold; on the test rows; and on the latest pack with outcomes."""
        none_yet = Estimate.undefined("none yet")
        later = {"sample": "Later loans", "n": 0, "bad": 0, "gini": none_yet, "ks": none_yet}
        for pack in self.packs:
            if found := unflat(pack["performance"] or {}):
                later = {"sample": f"Later loans: {pack['period']}", "n": found["labelled"]}
                later |= {name: found[name] for name in ("bad", "gini", "ks")}
        return pd.DataFrame([*map(dict, self.figures.ranking), later])

    @cached_property
    def checks(self) -> list[ReviewPoint]:
        """The review's points, in the order of the report. They need few of the other figures."""
        before = (self.model.kept_report or self._subject).review
        points = [ReviewPoint(c.topic, c.result, Message("paragraph", sentences=[c.finding])) for c in before.checks]
        return [self._stability(before) if point.topic == "Stability" else point for point in points]

    def _stability(self, before: Review) -> ReviewPoint:
        """The committee is told of every pack that was withdrawn."""
        point = review.stability_check(dict(before.shift or {}), before.is_out_of_time, self.packs)
        return replace(point, finding=paragraph([point.finding, *withdrawals(self.all_packs)]))

    @property
    def check_table(self) -> pd.DataFrame:
        """The `checks`, in words."""
        return pd.DataFrame({"check": c.topic, "result": c.result, "finding": str(c.finding)} for c in self.checks)

    @property
    def recommendation(self) -> Message:
        """The advice to the committee, which follows from the `checks`."""
        return review.recommendation(self.checks)


def validation_of(store: Store, name: str, scorer: str | None) -> Validation:
    """Validate a version, or a run's scorer, by default its leading one."""
    if scorer is None and name in [record.id for record in store.runs.all()]:
        study = StoredStudy(store, name)
        if not study.model_names:
            raise InputError(f"A report needs a run with a fitted scorer, and the {study.record.kind} {name} has none.")
        return Validation(Model.of_run(study, leading_scorer(study)))
    return Validation(open_model(store, name, scorer))
