"""What the validation report says about one scorer under one policy."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.lending import review
from creditbench.lending.drift import Spread
from creditbench.lending.review import ReviewPoint
from creditbench.messages import Message, paragraph
from creditbench.metrics.drawn import weighted_back
from creditbench.metrics.estimate import Estimate, Floats, weights_at
from creditbench.metrics.fairness import disparities
from creditbench.metrics.summary import summarize
from creditbench.portfolio.split import Rows
from creditbench.store.store import Store
from creditbench.studies.results.explanations import leading_scorer
from creditbench.studies.results.records import unflat
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.summaries import setup_warnings
from creditbench.studies.results.warnings import failure_warnings, run_warnings
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.study import StoredStudy
from creditbench.workbench import cutoffs
from creditbench.workbench.frozen import frozen_as, open_model
from creditbench.workbench.model import Model
from creditbench.workbench.packs import standing, withdrawals
from creditbench.workbench.policies import rule_warnings


class Validation:
    """The checks of a model, on the rows of the run that it was fitted in."""

    def __init__(self, model: Model, scores: Scores | None = None) -> None:
        self.model = model
        self.study = model.study
        self.policy = model.policy
        self.scores = scores or Scores.of(model.study)

    @cached_property
    def tested(self) -> pd.DataFrame:
        """The test rows as the policy decides them. It needs outcomes."""
        return cutoffs.loans(self.model, self.policy, "test")

    @cached_property
    def all_packs(self) -> list[dict[str, Any]]:
        """The monitoring packs of the version, or of the versions that equal a run's model and policy."""
        versions = [self.model.version] if self.model.version else frozen_as(self.model)
        return [pack for version in versions for pack in self.study.store.packs.of(version)]

    @cached_property
    def packs(self) -> list[dict[str, Any]]:
        """The packs that are not withdrawn, in the order of time."""
        return standing(self.all_packs)

    @property
    def purpose(self) -> Message:
        """What the model does, and how it decides."""
        policy, deciding = self.policy, Message("no-cutoff-chosen")
        if policy.cutoff is not None:
            band = Message("refer-band", end=policy.referral_limit) if policy.refer_band else ""
            deciding = Message("model-decides", cutoff=policy.cutoff, band=band)
        return Message(
            "model-purpose",
            scorer=in_sentence(self.model.scorer),
            meaning=self.study.loans.schema.meaning,
            columns=len(self.model.credit_model.estimator.needed_columns),
            deciding=deciding,
            rules=len(policy.rules),
        )

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """Gini and KS on the training rows, out of fold; on the test rows; and on the latest pack with outcomes."""
        loans, result = self.study.loans, self.study.scored(self.model.scorer)
        test = "Test: the latest loans" if self.study.settings.split.time_column else "Test"
        rows = [
            self._ranked("Training, out of fold", result.train_rows, result.train),
            self._ranked(test, loans.test, result.test),
        ]
        none_yet = Estimate.undefined("none yet")
        later = {"sample": "Later loans", "n": 0, "bad": 0, "gini": none_yet, "ks": none_yet}
        for pack in self.packs:
            if found := unflat(pack["performance"] or {}):
                later = {"sample": f"Later loans: {pack['period']}", "n": found["labelled"]}
                later |= {name: found[name] for name in ("bad", "gini", "ks")}
        return pd.DataFrame([*rows, later])

    def _ranked(self, sample: str, rows: Rows, pds: Floats) -> dict[str, Any]:
        outcomes = self.study.loans.outcomes(rows)
        found = summarize(outcomes, pds, None, self.study.loans.weights(rows))
        bad = int(outcomes[~np.isnan(pds)].sum())
        return {"sample": sample, "n": found.n, "bad": bad, "gini": found.figures["gini"], "ks": found.figures["ks"]}

    @cached_property
    def grades(self) -> pd.DataFrame:
        """The master scale on the test rows."""
        return cutoffs.grade_table(self.policy, self.tested)

    @cached_property
    def groups(self) -> dict[str, pd.DataFrame]:
        """Each protected grouping's figures, for the decisions that the policy really makes."""
        return cutoffs.protected_groups(self.model, self.policy, self.tested)

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """The disparities between groups, with a row for each grouping."""
        return pd.DataFrame({"column": name, **disparities(table)} for name, table in self.groups.items())

    @cached_property
    def test_shift(self) -> dict[str, Any] | None:
        """How the test rows' scores differ from the training rows'. None if either has no scores."""
        result = self.study.scored(self.model.scorer)
        training, test = pd.Series(result.train).dropna(), pd.Series(result.test).dropna()
        if not len(training) or not len(test):
            return None
        weights = weighted_back(self.scores.outcomes, None, result.drawn)
        return Spread.of(training).shift(test, weights_at(weights, test.index.to_numpy()))

    @cached_property
    def checks(self) -> list[ReviewPoint]:
        """The review's points, in the order of the report."""
        if not self.scores.is_labelled:
            return [ReviewPoint("Evidence", "failed", Message("not-validated"))]
        scored = self.tested.dropna(subset="pd")
        evidence = review.evidence_check(int(scored["bad"].sum()), self.study.loans.schema.meaning)
        if scored.empty:
            return [evidence]
        return [
            evidence,
            review.ranking_check(*self.ranking["gini"][:2]),
            cutoffs.calibration_check(self.tested, self.grades),
            self._stability(),
            self._fairness_check(),
            self._policy_check(),
        ]

    def _fairness_check(self) -> ReviewPoint:
        if self.policy.cutoff is None:
            return ReviewPoint("Fairness", "condition", Message("review-fairness-without-cutoff"))
        return review.fairness_check({row.column: row.adverse_impact_ratio for row in self.gaps.itertuples()})

    def _policy_check(self) -> ReviewPoint:
        cautions = cutoffs.cutoff_cautions(self.model, self.policy) + rule_warnings(self.model, self.policy)
        faults = cutoffs.cutoff_faults(self.model, self.policy)
        # Without a cut-off nobody is approved, but a stand-in approves people whom nobody chose to.
        if self.policy.cutoff is not None:
            faults += self.model.unchosen_cutoff()
        return review.policy_check([*self.model.cautions(), *map(str, cautions)], list(map(str, faults)))

    def _stability(self) -> ReviewPoint:
        """The committee is told of every pack that was withdrawn."""
        is_out_of_time = self.study.settings.split.time_column is not None
        check = review.stability_check(self.test_shift, is_out_of_time, self.packs)
        return replace(check, finding=paragraph([check.finding, *withdrawals(self.all_packs)]))

    @property
    def check_table(self) -> pd.DataFrame:
        """The `checks`, in words."""
        return pd.DataFrame({"check": c.topic, "result": c.result, "finding": str(c.finding)} for c in self.checks)

    @property
    def recommendation(self) -> Message:
        """The advice to the committee, which follows from the `checks`."""
        return review.recommendation(self.checks)

    @property
    def warnings(self) -> list[str]:
        """What qualifies the run's figures."""
        study = self.study
        about_prompts = setup_warnings(study.loans.schema, study.settings)
        found = failure_warnings(study.record) + run_warnings(study, self.scores) + about_prompts
        if study.record.status != "finished":
            found.append(Message("run-unfinished", status=study.record.status, cause=study.record.message))
        return list(dict.fromkeys(map(str, found)))


def validation_of(store: Store, name: str, scorer: str | None) -> Validation:
    """Validate a version, or a run's scorer, by default its leading one. Raises for a version whose run is gone."""
    if scorer is None and name in [record.id for record in store.runs.all()]:
        study = StoredStudy(store, name)
        if not study.model_names:
            raise InputError(f"A report needs a run with a fitted scorer, and the {study.record.kind} {name} has none.")
        return Validation(Model.of_run(study, leading_scorer(study)))
    model = open_model(store, name, scorer)
    if not model.has_run:
        raise InputError(f"A report needs the loans of the run {model.run}, which this store does not hold.")
    return Validation(model)
