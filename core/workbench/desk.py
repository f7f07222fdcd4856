"""One of a run's scorers at work. Its policy can still be changed."""

from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from creditbench.estimators.forgetting import Forgetting
from creditbench.estimators.registry import FROM_BELIEFS
from creditbench.lending.later_sample import Design, Watch
from creditbench.lending.monitoring import Baseline, Monitoring, monitor
from creditbench.lending.policy import Policy
from creditbench.lending.trimming import trimmed
from creditbench.lending.version import Origin, Version
from creditbench.messages import Message, paragraph
from creditbench.metrics.ranking import auc
from creditbench.models.applicants import ApplicantFile
from creditbench.models.credit_model import CreditModel
from creditbench.portfolio.expressions.scope import Scope
from creditbench.studies.baseline import baseline_of, honest_pds
from creditbench.studies.models import check_same_llm, credit_model
from creditbench.studies.results.guesses import draft_warnings, guess_warnings
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.study import StoredStudy
from creditbench.workbench.decision_log import unfrozen_name
from creditbench.workbench.lender import Lender


class Desk(Lender):
    """Fetches from the run what `lending/` needs."""

    def __init__(self, study: StoredStudy, scorer: str) -> None:
        self.study, self.scorer = study, study.require_scorer(scorer)
        self.store, self.progress, self.run, self.owner = study.store, study.progress, study.id, study.id

    @property
    def name(self) -> str:
        """It changes with the policy."""
        return unfrozen_name(self.run, self.scorer, self.policy)

    @property
    def model(self) -> CreditModel:
        """For its own policy."""
        return self.model_for(self.policy)

    def model_for(self, policy: Policy) -> CreditModel:
        """The model, which also asks applicants for the columns that the policy's rules read."""
        return credit_model(self.study, self.scorer, policy.rule_columns)

    @cached_property
    def saved_policy(self) -> Policy | None:
        """The one that the analyst has chosen, if any."""
        saved = self.store.lending.policy(self.run, self.scorer)
        if not saved:
            return None
        policy = Policy(**saved)
        return policy.replace(rules=[rule.afresh(self.scope()) for rule in policy.rules])

    def scope(self) -> Scope:
        """The columns that its rules may read."""
        return Scope.of(self.study.loans.schema.columns, self.study.loans.portfolio.table)

    @property
    def policy(self) -> Policy:
        """The saved policy, or else one with no cut-off."""
        return self.saved_policy or Policy()

    def save_policy(self, policy: Policy) -> None:
        """It applies to all later applicants."""
        self.store.lending.save_policy(self.run, self.scorer, policy)
        self.saved_policy = policy

    def model_for_new_applicants(self) -> CreditModel:
        """The model, once it is sure that an LLM is still the validated one."""
        if self.scorer == "llm":
            check_same_llm(self.study)
        return self.model

    def document(self) -> dict[str, Any]:
        """As it stands now."""
        now = datetime.now(UTC).isoformat()
        origin = Origin(run=self.run, frozen=now, portfolio=self.study.loans.portfolio.name, cautions=self.cautions())
        version = Version.of(self.model, self.policy, self.baseline, origin)
        return trimmed(version, Forgetting.of(self.study.loans)).document()

    @property
    def baseline(self) -> Baseline:
        """From the run's rows."""
        return baseline_of(self.study, self.model)

    def monitor(self, file: ApplicantFile, watch: Watch) -> Monitoring:
        """A later file against the run."""
        model = self.model_for_new_applicants()
        pds, trained_on = honest_pds(self.study, model, file)
        baseline = self.baseline.replace(design=Design.of(self.study.loans.schema.setup))
        return monitor(model, self.policy, baseline, file, watch, pds).out_of_fold(trained_on)

    def cautions(self) -> list[str]:
        """About its validation, its cut-off and any unconfirmed guesses."""
        loans, result, cautions = self.study.loans, self.study.scored(self.scorer), []
        area = auc(loans.outcomes(loans.test), result.test, loans.weights(loans.test))
        if loans.schema.target is None:
            cautions.append(Message("not-validated"))
        elif not area.above(0.5):
            cautions.append(Message("scorer-at-chance", scorer=in_sentence(self.scorer), auc=area))
        cautions += self.unchosen_cutoff()
        cautions += [rule.when_unknown for rule in self.policy.rules if rule.fault]
        if self.scorer in FROM_BELIEFS:
            cautions += guess_warnings(self.study)
        if self.scorer == "llm":
            cautions += draft_warnings(self.study)
        return list(map(str, cautions))

    def unchosen_cutoff(self) -> list[Message]:
        """With the way to choose one."""
        if self.policy.cutoff is not None:
            return []
        return [paragraph([Message("no-cutoff-chosen"), Message("how-to-choose", run=self.run, scorer=self.scorer)])]
