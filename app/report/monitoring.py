"""A monitoring pack as a paper."""

from typing import Any

from creditbench.app.report import plots
from creditbench.app.report.paper import Paper
from creditbench.messages import counted
from creditbench.workbench.packs import FARED_COLUMNS, Pack, pack_history, standing, uncleared, withdrawals


def monitoring_paper(pack: dict[str, Any], history: list[dict[str, Any]]) -> Paper:
    """A pack as a paper of its own. `history` holds all packs of the same version."""
    paper = Paper(
        f"Monitoring pack: {pack['model']}, {pack['period']}",
        f"From {pack['source']}, with {counted(pack['n'], 'applicant')}. Figures in brackets are 95% intervals.",
    )
    add_pack(paper, pack, history)
    return paper


def add_pack(paper: Paper, stored: dict[str, Any], history: list[dict[str, Any]]) -> None:
    """Add a pack's verdict to the paper, and then its tables and charts."""
    pack = Pack.of(stored)
    for withdrawal in withdrawals([stored]):
        paper.say(withdrawal, "callout")
    paper.say(f"{stored['period']}: {pack.verdict}", "callout")
    paper.bullets(dict.fromkeys([*map(str, uncleared(history)), *pack.warnings]))
    paper.say("Stability", "heading")
    paper.table("Each column against training", pack.features)
    paper.table("The bins of the columns that moved", pack.moved_bins)
    paper.table("Applicants by month", pack.months, "month", "n", "psi", "light", "approval_rate")
    paper.say("Approvals and overrides", "heading")
    paper.table("Approvals", pack.approvals)
    paper.say(pack.overrides)
    if len(pack.fared):
        paper.say(pack.fared_verdict)
        paper.table("How overridden loans fared", pack.fared, *FARED_COLUMNS)
    if len(pack.grades):
        paper.say("Observed against expected defaults", "heading")
        figures = ("loans", "bad", "expected_bad", "mean_pd", "default_rate", "jeffreys_p")
        paper.table("By grade", pack.grades, "grade", "n", *figures)
        paper.chart("Default rates against mean PDs, by grade", plots.observed_and_expected(pack.grades, "grade"))
    if len(vintages := pack.vintages):
        shown_by_vintage = ("month", "labelled", "loans", "bad", "expected_bad", "default_rate", "jeffreys_p", "gini")
        paper.table("By vintage", vintages, *shown_by_vintage)
        paper.chart(
            "Default rates and Gini, by vintage",
            plots.observed_and_expected(vintages, "month"),
            plots.gini_over_time(vintages, "month", pack.validated_gini),
        )
    if len(history) > 1:
        paper.say("History", "heading")
        shown = ("pack", "period", "n", "psi", "light", "gini", "auc_light", "calibration_light", "withdrawn")
        paper.table("All packs", pack_history(history), *shown)
    if len(packs := pack_history(standing(history))) > 1:
        paper.chart("Gini, by pack", plots.gini_over_time(packs, "period", pack.validated_gini))
    paper.say(stored["thresholds"], "muted")
