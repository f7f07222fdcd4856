"""Opening everything in a store that came from an archive, and working its scores out again.

No LLM is asked, and nothing is downloaded.
"""

from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np

from creditbench.errors import InputError
from creditbench.estimators.base import TEXTS
from creditbench.estimators.registry import tags_of
from creditbench.lending.version import PD_TOLERANCE, check_text_scores, fingerprint, load_credit_model, try_deciding
from creditbench.llm.questions import Progress
from creditbench.messages import Message
from creditbench.metrics.estimate import Floats
from creditbench.store import portfolios
from creditbench.store.archives.file import DamagedArchiveError, blaming_the_archive
from creditbench.store.listing import run_list
from creditbench.store.model_files import read_version
from creditbench.store.records import Status
from creditbench.store.store import Store
from creditbench.studies.heritage import saved_policy
from creditbench.studies.models import StaleModelError, stored_scorer
from creditbench.studies.results.summaries import predictions
from creditbench.studies.study import StoredStudy
from creditbench.text.loading import find_encoder
from creditbench.workbench.decision_log import decision_log, override_table
from creditbench.workbench.packs import pack_history


@dataclass
class Rechecked:
    """What was worked out again."""

    models: list[dict[str, Any]] = field(default_factory=list)
    """The runs' scorers that gave their stored scores, each with its `run`, `scorer`, `n` and `auc`."""
    versions: list[str] = field(default_factory=list)
    """Those that gave the PDs with which they were frozen."""
    stale: list[str] = field(default_factory=list)
    """The scorers and versions that did not."""
    llm_runs: list[str] = field(default_factory=list)
    """The runs with an LLM's own scores, which only that LLM could give again."""
    without_encoder: list[str] = field(default_factory=list)
    """The scorers and versions whose texts were not scored, because the encoder would have to be downloaded."""
    endpoints: set[str] = field(default_factory=set)
    """Where going on with a study would send prompts."""

    @property
    def about_texts(self) -> list[Message]:
        """Names any models `without_encoder`."""
        return [Message("texts-not-rechecked", models=self.without_encoder)] if self.without_encoder else []


def recheck(store: Store, progress: Progress) -> Rechecked:
    """Raise for anything that cannot be read. A model that can be read and gives other scores is listed as stale."""
    found = Rechecked()
    with blaming_the_archive("its portfolio"):
        run_list(store.database)
        (portfolio,) = store.portfolios.all()
        cells = store.portfolios.raw(portfolio.id).cells
        if (portfolios.fingerprint(cells), len(cells)) != (portfolio.id, portfolio.rows):
            raise DamagedArchiveError("its portfolio's rows are not those that were stored")
        del cells
    with blaming_the_archive("an LLM call"):
        store.calls(None).check_all()
    runs = [record.id for record in reversed(store.runs.all())]
    versions = [each["model"] for each in reversed(store.versions.all())]
    for done, owner in enumerate(owners := [*runs, *versions]):
        progress("Recomputing the scores", done, len(owners))
        with blaming_the_archive(owner):
            if owner in runs:
                _recheck_study(StoredStudy(store, owner), found)
            else:
                _recheck_version(store, owner, found)
            _open_log(store, owner)
    return found


def _recheck_study(study: StoredStudy, found: Rechecked) -> None:
    if study.record.status not in get_args(Status):
        raise DamagedArchiveError(f"the run {study.id} has no valid status")
    found.endpoints |= {llm.destination for llm in study.asked_llms if llm.destination}
    if study.results and study.record.status == "finished":
        predictions(study)
    for name in study.model_names:
        saved_policy(study, name)
        study.store.commentaries.of(study.id, name)
        if tags_of(name).asks_about_applicants:
            found.llm_runs.append(study.id)
        elif (study.stored_state(name) or {}).get(TEXTS, {}).get("heads") and not find_encoder():
            found.without_encoder.append(f"{study.id}/{name}")
        elif (pds := _scores_again(study, name)) is None:
            found.stale.append(f"{study.id}/{name}")
        else:
            area = study.test_labels.auc(pds).value
            found.models.append({"run": study.id, "scorer": name, "n": len(pds), "auc": area})


def _scores_again(study: StoredStudy, name: str) -> Floats | None:
    """The PDs that a stored model gives all its test rows now, unless they differ from those that are stored."""
    result = study.scored(name)
    try:
        raw = stored_scorer(study, name).predict_pd(study.loans.features(study.loans.test))
    except StaleModelError:
        return None
    pds = result.calibrator.apply(result.test_raw) if result.calibrator else raw
    if not np.allclose([raw, pds], [result.test_raw, result.test], rtol=0, atol=PD_TOLERANCE, equal_nan=True):
        return None
    return pds


def _recheck_version(store: Store, model: str, found: Rechecked) -> None:
    document, facts = store.versions.document(model), store.versions.facts(model) or {}
    version = read_version(document)
    stated = {facts["fingerprint"], facts.get("first_fingerprint")} - {None}
    is_same_model = not stated.isdisjoint([fingerprint(document), version.origin.trimmed_from])
    listed = (facts["run"], facts["scorer"], facts["cutoff"])
    if not is_same_model or listed != (version.origin.run, version.scorer, version.policy.cutoff):
        raise DamagedArchiveError(f"{model} has been changed since it was frozen")
    store.commentaries.of(model, version.scorer)
    try:
        try_deciding(version)
        if version.inputs.encoder and find_encoder():
            check_text_scores(load_credit_model(version), version.checks)
        elif version.inputs.encoder:
            found.without_encoder.append(model)
    except InputError:
        found.stale.append(model)
    else:
        found.versions.append(model)


def _open_log(store: Store, owner: str) -> None:
    decision_log(store, owner)
    override_table(store, owner)
    pack_history(store.packs.of(owner))
    for batch in store.lending.batches(owner):
        if len(store.lending.batch(batch["id"])) != batch["rows"]:
            raise DamagedArchiveError(f"batch {batch['id']} has lost or gained rows")
