"""One of a run's scorers at work: its model, its policy, and its log."""

from functools import cached_property

import numpy as np
import pandas as pd

from creditbench.binning.scaling import Scaling
from creditbench.estimators.registry import FROM_BELIEFS
from creditbench.lending.decisions import Decisions, decide
from creditbench.lending.monitoring import Baseline, Monitoring, Watch, monitor
from creditbench.lending.policy import Policy
from creditbench.messages import Message
from creditbench.metrics.ranking import auc
from creditbench.models.applicants import ApplicantFile, Applicants
from creditbench.models.credit_model import CreditModel
from creditbench.models.points import Points
from creditbench.portfolio.files.export import csv_text
from creditbench.studies.models import check_same_llm, credit_model
from creditbench.studies.results.guesses import guess_warnings
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.study import Study
from creditbench.workbench.batches import scored_file

# With fewer labelled rows than this, the unlabelled ones help to show what the book was like.
_FEW_TRAINING_ROWS = 200


class Desk:
    """Fetches from the store what `lending/` needs, and stores what it decides."""

    def __init__(self, study: Study, scorer: str) -> None:
        self.study, self.scorer = study, study.require_scorer(scorer)

    @cached_property
    def model(self) -> CreditModel:
        """Raises if the stored one no longer gives the run's scores."""
        return credit_model(self.study, self.scorer)

    @property
    def saved_policy(self) -> Policy | None:
        """The one that the analyst has chosen, if any."""
        saved = self.study.store.lending.policy(self.study.id, self.scorer)
        return Policy(**saved) if saved else None

    @property
    def policy(self) -> Policy:
        """The saved policy, or else the run's threshold."""
        return self.saved_policy or Policy(cutoff=self.study.scored(self.scorer).threshold)

    def save_policy(self, policy: Policy) -> None:
        """It applies to all later applicants."""
        self.study.store.lending.save_policy(self.study.id, self.scorer, policy)

    def model_for_new_applicants(self) -> CreditModel:
        """The model, once it is sure that an LLM is still the validated one."""
        if self.scorer == "llm":
            check_same_llm(self.study)
        return self.model

    def decide(self, applicants: Applicants, with_reasons: bool = True) -> Decisions:
        """Under the current policy. Nothing is logged."""
        model = self.model_for_new_applicants()
        return decide(model, self.policy, applicants, with_reasons=with_reasons, progress=self.study.progress)

    def points(self, scaling: Scaling | None = None) -> Points:
        """Its card as it decides, on the model's own scale unless another is given."""
        return Points(self.model, self.policy.true_default_rate, scaling)

    def scale_warnings(self, scaling: Scaling) -> list[Message]:
        """Says so if that scale is not the one that applicants are scored on."""
        if scaling == self.model.scaling:
            return []
        return [Message("points-other-scale", **dict(self.model.scaling))]

    def log(self, file: ApplicantFile, decisions: Decisions) -> pd.DataFrame:
        """Keep the decisions with their inputs and policy, and return the scored file."""
        table = scored_file(file, decisions)
        self.study.store.lending.log(self.study.id, self.scorer, file.portfolio.name, self.policy, table)
        return table

    def log_once(self, file: ApplicantFile, decisions: Decisions) -> None:
        """As `log`, unless the latest entry is this very one, as after a double click."""
        lending, entry = self.study.store.lending, (self.scorer, file.portfolio.name, self.policy)
        for latest in lending.batches(self.study.id)[:1]:
            is_alike = entry == (latest["scorer"], latest["source"], Policy(**latest["policy"]))
            if is_alike and csv_text(lending.batch(latest["id"])) == csv_text(scored_file(file, decisions)):
                return
        self.log(file, decisions)

    def monitor(self, file: ApplicantFile, watch: Watch) -> Monitoring:
        """A later file against the run."""
        return monitor(self.model_for_new_applicants(), self.policy, self._baseline(), file, watch)

    def _baseline(self) -> Baseline:
        book, result, columns = self.study.book, self.study.scored(self.scorer), self.model.estimator.needed_columns
        if len(book.train) >= _FEW_TRAINING_ROWS:
            rows = book.train
        else:
            rows = book.reference
        protected = [column.name for column in book.schema.protected if column.kind in ("number", "category")]
        scored, pds = max((result.train_rows, result.train), (book.test, result.test), key=lambda side: len(side[0]))
        is_scored = ~np.isnan(pds)
        return Baseline(
            X=book.sample(rows, list(dict.fromkeys(columns + protected))).X,
            time_column=self.study.settings.split.time_column,
            pds=pds[is_scored],
            weights=book.weights(rows),
            pd_weights=book.weights(scored[is_scored]),
            auc=auc(book.outcomes(book.test), result.test, book.weights(book.test)),
            trained_on=book.sample(result.train_rows, columns).X,
            out_of_fold=result.train,
        )

    def cautions(self) -> list[Message]:
        """What someone who lends by this scorer must know."""
        book, result, cautions = self.study.book, self.study.scored(self.scorer), []
        area = auc(book.outcomes(book.test), result.test, book.weights(book.test))
        if book.schema.target is None:
            cautions.append(Message("not-validated"))
        elif not area.above(0.5):
            cautions.append(Message("scorer-at-chance", scorer=in_sentence(self.scorer), auc=area))
        if self.saved_policy is None and result.threshold == 0.5:
            cautions.append(Message("no-cutoff-chosen"))
        if self.scorer in FROM_BELIEFS:
            cautions += guess_warnings(self.study)
        return cautions
