"""A run's stored models, loaded and checked."""

from collections.abc import Sequence

import numpy as np

from creditbench.errors import InputError, StoppedError
from creditbench.estimators.base import Scorer
from creditbench.estimators.llm import LLMScorer
from creditbench.models.credit_model import CreditModel, Peers
from creditbench.models.inputs import InputRules
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.studies.fitting import new_scorer
from creditbench.studies.payloads import ScorerResult
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import StoredStudy

_CHECK_ROWS = 50
_MOST_PEERS = 5_000


class StaleModelError(InputError):
    """A stored model no longer loads, or no longer gives its own scores."""


def credit_model(study: StoredStudy, name: str, for_rules: Sequence[str] = ()) -> CreditModel:
    """One of a run's scorers, ready for new applicants. They must also bring the columns `for_rules`."""
    key = (name, *for_rules)
    if key in study.models:
        return study.models[key]
    loans, estimator, result = study.loans, stored_scorer(study, name), study.scored(name)
    # PDs that were learned from outcomes rest on the file's rate, whatever rate was stated.
    if result.is_centred:
        base_rate = study.default_rate
    else:
        base_rate = loans.training_rate or study.default_rate
    encoder = estimator.text_encoder
    study.models[key] = CreditModel(
        scorer=name,
        inputs=InputRules.of(loans, estimator.needed_columns, for_rules, encoder.identity if encoder else None),
        estimator=estimator,
        calibrator=result.calibrator,
        base_rate=base_rate,
        scaling=study.of_kind(RunSettings).settings.scaling,
        peers=_peers(loans, result, estimator.needed_columns),
    )
    return study.models[key]


def _peers(loans: SplitPortfolio, result: ScorerResult, columns: list[str]) -> Peers:
    if len(result.train_rows):
        rows, pds = result.train_rows, result.train
    elif not len(loans.train):
        rows, pds = loans.test, result.test
    else:
        rows, pds = loans.train, np.full(len(loans.train), np.nan)
    step = len(rows) // _MOST_PEERS + 1
    return Peers(loans.sample(rows[::step], columns).X, pds[::step])


def stored_scorer(study: StoredStudy, name: str) -> Scorer:
    """The fitted estimator. Raises `StaleModelError` unless it still gives the run's own scores."""
    if study.require_scorer(name) not in study.loaded:
        study.loaded[name] = _load(study, name)
    return study.loaded[name]


def stored_llm(study: StoredStudy) -> LLMScorer:
    """The run's LLM scorer, with the prompt that it was validated with."""
    scorer = stored_scorer(study, study.llm_name)
    assert isinstance(scorer, LLMScorer)
    return scorer


def _load(study: StoredStudy, name: str) -> Scorer:
    loans, refit = study.loans, f"Its stored results stand. Refit it as a new run: `creditbench refit {study.id}`."
    try:
        scorer = new_scorer(study, name).load(study.stored_state(name) or {})
        if scorer.tags.asks_about_applicants:
            # Its scores would come from the cache, which proves nothing.
            return scorer
        pds = scorer.predict_pd(loans.features(loans.test[:_CHECK_ROWS]))
    except StoppedError:
        # The text encoder could not be had, which is no fault of the model.
        raise
    except Exception as error:
        raise StaleModelError(f"The stored {name} model no longer loads ({error}). {refit}") from error
    if not np.allclose(pds, study.scored(name).test_raw[:_CHECK_ROWS], atol=1e-6):
        raise StaleModelError(f"The stored {name} model no longer gives its run's scores. {refit}")
    return scorer


def check_same_llm(study: StoredStudy) -> None:
    """Before new applicants are put to the model: where its weights are known, they must be the validated ones."""
    before, now = study.llm_record().model.get("revision"), study.session().identity.get("revision")
    if before and now and before != now:
        raise StaleModelError(
            f"The files of {study.settings.llm.name} have changed since this run. Refit it as a new run: "
            f"`creditbench refit {study.id}`."
        )
