"""Making a monitoring pack: a later file against a model's baseline."""

from typing import TYPE_CHECKING, Any

from creditbench.jsonable import versioned
from creditbench.lending.drift import THRESHOLDS
from creditbench.lending.later_sample import Watch
from creditbench.lending.lights import CLEARING
from creditbench.lending.monitoring import Monitoring, monitor
from creditbench.messages import Message
from creditbench.models.applicants import ApplicantFile
from creditbench.studies.baseline import honest_pds
from creditbench.studies.results.records import flat, records
from creditbench.workbench.batches import file_warnings
from creditbench.workbench.decision_log import override_counts
from creditbench.workbench.packs import uncleared

if TYPE_CHECKING:
    from creditbench.workbench.model import Model


def monitoring_pack(model: "Model", file: ApplicantFile, watch: Watch) -> dict[str, Any]:
    """Return what `monitor` prints. A frozen version keeps it in its history."""
    credit_model = model.for_new_applicants()
    # Only its run can tell which of these loans the model was trained on.
    if model.has_run:
        pds, trained_on = honest_pds(model.study.loans, model.study.scored(model.scorer), credit_model, file)
    else:
        pds = credit_model.pds(credit_model.unsteered(file.applicants.X))
        trained_on = 0
    baseline = model.baseline.replace(design=model.design)
    found = monitor(credit_model, model.policy, baseline, file, watch, pds).out_of_fold(trained_on)
    return kept_pack(model, file, found)


def kept_pack(
    model: "Model", file: ApplicantFile, found: Monitoring, log: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Return the findings as a pack, which a frozen version keeps. `log` says what part of the log they are from."""
    pack = versioned(
        {
            "model": model.name,
            "period": found.period,
            "source": file.portfolio.name,
            "verdict": found.verdict,
            "n": found.n,
            "effective_n": found.effective_n,
            "not_applied": found.unapplied,
            "score_psi": found.score["psi"],
            "score_light": found.score["light"],
            "features": records(found.features),
            "bins": records(found.bins),
            "texts": records(found.texts),
            "approvals": records(found.approvals),
            "overrides": override_counts(model.store, model.owner),
            "performance": found.performance and flat(found.performance),
            "grades": records(found.grades),
            "fared": records(found.fared),
            "log": log,
            "time_column": found.time_column,
            "months": records(found.months),
            "thresholds": f"{THRESHOLDS} {CLEARING}",
            "failed": found.failed,
            "warnings": [*found.warnings, *file_warnings(file), *model.unchosen_cutoff()],
        }
    )
    if not model.version:
        return pack | {"pack": None, "kept_already": False}
    kept, is_new = model.store.packs.add(model.owner, pack)
    warnings = [*uncleared(model.store.packs.of(model.owner)), *pack["warnings"]]
    if not is_new:
        warnings.append(Message("pack-kept-already", pack=kept["pack"], period=kept["period"]))
    return pack | {"pack": kept["pack"], "kept_already": not is_new, "warnings": list(map(str, warnings))}
