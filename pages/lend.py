"""Lend: decide about applicants, set and freeze the policy, keep watch, and hand the model over."""

from functools import partial

from creditbench.app.panels import applicant, batch, handover, monitoring, policy, versions
from creditbench.app.panels.welcome import without_a_model
from creditbench.app.widgets import address, runs
from creditbench.app.widgets.frame import frame

chosen = frame("Lend")
if chosen.study:
    runs.status(chosen.study)
if not (model := chosen.model):
    versions.import_form()
    without_a_model(chosen)
study = chosen.study_of_model
address.views(
    "lend",
    {
        "One applicant": partial(applicant.applicant, model, study),
        "A file": partial(batch.score_a_file, model),
        "Log": partial(batch.log, model, study),
        "Policy": partial(policy.policy, model),
        "Versions": partial(versions.versions, model),
        "Monitoring": partial(monitoring.monitoring, model),
        "Exports and papers": partial(handover.handover, model, study),
    },
)
