"""Monitoring packs: their order, their withdrawal, and the way from their JSON values back to tables."""

import getpass
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from creditbench.errors import InputError
from creditbench.lending.lights import reminders
from creditbench.lending.routes import fared_verdict
from creditbench.messages import Message, paragraph
from creditbench.metrics.estimate import Estimate
from creditbench.metrics.ranking import gini
from creditbench.store.store import Store
from creditbench.studies.results.records import table_of, unflat

FARED_COLUMNS = ("who", "logged", "n", "bad", "default_rate", "mean_pd", "jeffreys_p")


@dataclass(frozen=True)
class Pack:
    """A stored pack, read back into the tables of `Monitoring`."""

    verdict: str
    warnings: list[str]
    overrides: Message
    performance: dict[str, Any]
    """Empty without outcomes."""
    features: pd.DataFrame
    bins: pd.DataFrame
    approvals: pd.DataFrame
    grades: pd.DataFrame
    months: pd.DataFrame
    fared: pd.DataFrame
    """Empty unless it is from the log, and has outcomes."""

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Pack":
        """Read what `monitoring_pack` returns."""
        tables = [table_of(stored[name]) for name in ("features", "bins", "approvals", "grades", "months", "fared")]
        overrides = Message("overrides", **stored["overrides"])
        return cls(stored["verdict"], stored["warnings"], overrides, unflat(stored["performance"] or {}), *tables)

    @property
    def moved_bins(self) -> pd.DataFrame:
        """The bins of the columns whose light is amber or red."""
        return self.bins[self.bins["name"].isin(self.features["name"][self.features["light"].isin(["amber", "red"])])]

    @property
    def fared_verdict(self) -> Message:
        """How the loans that people granted fared against the model's own approvals."""
        return paragraph(fared_verdict(self.fared))

    @property
    def vintages(self) -> pd.DataFrame:
        """The months that have loans old enough to judge."""
        if "labelled" not in self.months:
            return pd.DataFrame()
        return self.months[self.months["labelled"] > 0]

    @property
    def validated_gini(self) -> float | None:
        """The Gini on the run's test rows."""
        return gini(self.performance["run_auc"]).value if self.performance else None


def in_order(packs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Sort packs by period if each is one of the calendar's, such as 2025-06 or 2025-Q2, or else as they were made."""
    made = sorted(packs, key=lambda pack: pack["pack"])
    if not all(pack["period"][:4].isdecimal() for pack in made):
        return made
    try:
        return sorted(made, key=lambda pack: pd.Period(pack["period"]).end_time)
    except ValueError:
        return made


def standing(packs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the packs that are not withdrawn, in the order of time."""
    return in_order([pack for pack in packs if not pack["withdrawal"]])


def uncleared(packs: list[dict[str, Any]]) -> list[Message]:
    """The amber and red lights that stand, although the latest pack does not show them."""
    return reminders(standing(packs))


def withdrawals(packs: list[dict[str, Any]]) -> list[Message]:
    """Who withdrew which of these packs, and why."""
    messages = []
    for pack in packs:
        if withdrawal := pack.get("withdrawal"):
            why = {"person": withdrawal["person"], "reason": withdrawal["reason"]}
            messages.append(Message("pack-withdrawn", pack=pack["pack"], period=pack["period"], **why))
    return messages


def withdraw(store: Store, model: str, number: int, reason: str, person: str | None = None) -> dict[str, Any]:
    """Withdraw a pack. It stays in the version's history, and no longer counts for its lights or its report."""
    store.versions.document(model)
    if number not in [pack["pack"] for pack in store.packs.of(model)]:
        raise InputError(f"{model} has no pack {number}. `creditbench log {model}` lists its packs.")
    if not reason.strip():
        raise InputError("Withdrawing a pack needs a reason.")
    person = (person or "").strip() or getpass.getuser()
    store.packs.withdraw(number, {"reason": reason.strip(), "person": person, "time": datetime.now(UTC)})
    (pack,) = (pack for pack in store.packs.of(model) if pack["pack"] == number)
    return {"model": model, "pack": number, **pack["withdrawal"], "verdict": withdrawals([pack])[0]}


def pack_history(packs: list[dict[str, Any]]) -> pd.DataFrame:
    """A row for each pack, in the order of time. `withdrawn` holds the reason, if there is one."""
    rows = []
    for pack in in_order(packs):
        performance = unflat(pack["performance"] or {})
        rows.append(
            {
                "pack": pack["pack"],
                "period": pack["period"],
                "source": pack["source"],
                "n": pack["n"],
                "psi": pack["score_psi"],
                "light": pack["score_light"],
                "approval_rate": unflat(pack["approvals"][0])["approval_rate"],
                "overridden": pack["overrides"]["overridden"],
                "gini": performance.get("gini", Estimate.undefined("no outcomes")),
                "auc_light": performance.get("auc_light") or "",
                "bad": performance.get("bad"),
                "expected_bad": performance.get("expected_bad"),
                "calibration_light": performance.get("calibration_light") or "",
                "withdrawn": pack["withdrawal"]["reason"] if pack["withdrawal"] else "",
            }
        )
    return pd.DataFrame(rows)
