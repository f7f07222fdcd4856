"""A model on its run's test rows: what the report's sections share, and the checks that follow from it."""

from collections.abc import Iterator
from functools import cached_property

import pandas as pd

from creditbench.lending import review
from creditbench.lending.drift import Spread
from creditbench.lending.report import Check, Note, Ranked, Review, ScoreShift, Table
from creditbench.lending.review import ReviewPoint
from creditbench.messages import Message
from creditbench.metrics.drawn import weighted_back
from creditbench.metrics.estimate import Floats, weights_at
from creditbench.metrics.fairness import disparities
from creditbench.metrics.summary import Summary, summarize
from creditbench.models.credit_model import CreditModel
from creditbench.portfolio.rare_values import FEWEST_SHARING
from creditbench.portfolio.split import Rows
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.summaries import setup_warnings
from creditbench.studies.results.warnings import failure_warnings, run_warnings
from creditbench.workbench import cutoffs
from creditbench.workbench.model import Model
from creditbench.workbench.policies import rule_warnings
from creditbench.workbench.pricing import Pricing
from creditbench.workbench.refused import assumed_odds

# What a section's function yields. A text or a message is a plain paragraph.
Parts = Iterator[Note | Table | Message | str]


class Subject:
    """The model that is reported on. It needs its run.

    `handed_over` is that model without rare values, if the figures are for a version or a model's file.
    """

    def __init__(self, model: Model, scores: Scores | None = None, handed_over: CreditModel | None = None) -> None:
        self.model = model
        self.study = model.study
        self.policy = model.policy
        self.scores = scores or Scores.of(model.study)
        self.is_handed_over = handed_over is not None
        self.credit_model = handed_over or model.credit_model

    @cached_property
    def tested(self) -> pd.DataFrame:
        """The test rows as the policy decides them. It needs outcomes."""
        return cutoffs.loans(self.model, self.policy, "test")

    @cached_property
    def trial(self) -> cutoffs.Trial:
        """The policy beside other cut-offs. It needs outcomes."""
        return cutoffs.Trial.of(self.model, self.policy)

    @cached_property
    def pricing(self) -> Pricing | None:
        """What the policy's offers amount to, if it makes any."""
        return Pricing.of(self.model, self.policy, FEWEST_SHARING) if self.policy.makes_offers else None

    @cached_property
    def ranking(self) -> list[Ranked]:
        """Gini and KS on the training rows, out of fold, and on the test rows."""
        if not self.scores.is_labelled:
            return []
        loans, result = self.study.loans, self.study.scored(self.model.scorer)
        rows = result.train_rows
        in_training = summarize(loans.outcomes(rows), result.train, None, loans.weights(rows))
        in_test = summarize(loans.outcomes(loans.test), result.test, None, loans.weights(loans.test))
        test = "Test: the latest loans" if self.study.settings.split.time_column else "Test"
        return [
            self._ranked("Training, out of fold", in_training, rows, result.train),
            self._ranked(test, in_test, loans.test, result.test),
        ]

    def _ranked(self, sample: str, found: Summary, rows: Rows, pds: Floats) -> Ranked:
        bad = int(self.study.loans.outcomes(rows)[pd.notna(pds)].sum())
        return Ranked(sample=sample, n=found.n, bad=bad, gini=found.figures["gini"], ks=found.figures["ks"])

    @cached_property
    def grades(self) -> pd.DataFrame:
        """The master scale on the test rows."""
        return cutoffs.grade_table(self.policy, self.tested) if self.scores.is_labelled else pd.DataFrame()

    @cached_property
    def all_groups(self) -> dict[str, pd.DataFrame]:
        """Each protected grouping's figures, for the decisions that the policy really makes."""
        return cutoffs.protected_groups(self.model, self.policy, self.tested) if self.scores.is_labelled else {}

    @cached_property
    def groups(self) -> dict[str, pd.DataFrame]:
        """`all_groups`, without those so small that their names or figures could point to a borrower."""
        return {name: table[table["n"] >= FEWEST_SHARING] for name, table in self.all_groups.items()}

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """The disparities between groups, with a row for each grouping."""
        return pd.DataFrame({"column": name, **disparities(table)} for name, table in self.groups.items())

    @cached_property
    def shift(self) -> ScoreShift | None:
        """How the test rows' scores differ from the training rows'. None if either has no scores."""
        result = self.study.scored(self.model.scorer)
        training, test = pd.Series(result.train).dropna(), pd.Series(result.test).dropna()
        if not len(training) or not len(test):
            return None
        weights = weighted_back(self.scores.outcomes, None, result.drawn)
        found = Spread.of(training).shift(test, weights_at(weights, test.index.to_numpy()))
        return ScoreShift(psi=found["psi"], light=found["light"])

    @cached_property
    def review(self) -> Review:
        """The checks before any monitoring, in the order of the report."""
        is_out_of_time = self.study.settings.split.time_column is not None
        points = self._review_points(is_out_of_time)
        checks = [Check(topic=point.topic, result=point.result, finding=str(point.finding)) for point in points]
        return Review(checks=checks, shift=self.shift, is_out_of_time=is_out_of_time)

    def _review_points(self, is_out_of_time: bool) -> list[ReviewPoint]:
        if not self.scores.is_labelled:
            return [ReviewPoint("Evidence", "failed", Message("not-validated"))]
        scored = self.tested.dropna(subset="pd")
        evidence = review.evidence_check(int(scored["bad"].sum()), self.study.loans.schema.meaning)
        if scored.empty:
            return [evidence]
        return [
            evidence,
            review.ranking_check(*(sample.gini for sample in self.ranking)),
            cutoffs.calibration_check(self.tested, self.grades, assumed_odds(self.model)),
            review.stability_check(dict(self.shift or {}), is_out_of_time, packs=[]),
            self._fairness_check(),
            self._policy_check(),
        ]

    def _fairness_check(self) -> ReviewPoint:
        if self.policy.cutoff is None:
            return ReviewPoint("Fairness", "condition", Message("review-fairness-without-cutoff"))
        return review.fairness_check({row.column: row.adverse_impact_ratio for row in self.gaps.itertuples()})

    def _policy_check(self) -> ReviewPoint:
        about_rules = map(self._without_rare_levels, rule_warnings(self.model, self.policy))
        cautions = [*self.model.cautions(), *cutoffs.cutoff_cautions(self.model, self.policy), *about_rules]
        if self.pricing:
            cautions += self.pricing.cautions
        faults = cutoffs.cutoff_faults(self.model, self.policy)
        # Without a cut-off nobody is approved, but a stand-in approves people whom nobody chose to.
        if self.policy.cutoff is not None:
            faults += self.model.unchosen_cutoff()
        return review.policy_check(list(map(str, cautions)), list(map(str, faults)))

    def _without_rare_levels(self, warning: Message) -> Message:
        if warning.code != "absent-value":
            return warning
        shared = self.study.loans.shared_levels(warning.params["name"])
        return Message("absent-value", **warning.params | {"levels": sorted(shared)})

    @cached_property
    def warnings(self) -> list[str]:
        """What qualifies the run's figures."""
        study = self.study
        about_prompts = setup_warnings(study.loans.schema, study.settings)
        failures, cause = failure_warnings(study.record), study.record.message
        if self.is_handed_over:
            # An error's own words may quote a folder, an endpoint's address or a part of a key.
            withheld = Message("cause-withheld")
            failures = [Message("calls-failed", failed=each.params["failed"], cause=withheld) for each in failures]
            cause = ""
        found = failures + run_warnings(study, self.scores) + about_prompts
        if study.record.status != "finished":
            found.append(Message("run-unfinished", status=study.record.status, cause=cause))
        return list(dict.fromkeys(map(str, found)))
