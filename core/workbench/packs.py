"""Monitoring packs, from the JSON values that they are kept as back to tables."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from creditbench.messages import Message
from creditbench.metrics.estimate import Estimate
from creditbench.metrics.ranking import gini
from creditbench.studies.results.records import table_of, unflat


@dataclass(frozen=True)
class Pack:
    """The tables are those of `Monitoring`."""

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

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Pack":
        """From what `monitoring_pack` returns."""
        tables = [table_of(stored[name]) for name in ("features", "bins", "approvals", "grades", "months")]
        overrides = Message("overrides", **stored["overrides"])
        return cls(stored["verdict"], stored["warnings"], overrides, unflat(stored["performance"] or {}), *tables)

    @property
    def moved_bins(self) -> pd.DataFrame:
        """Of the columns whose light is amber or red."""
        return self.bins[self.bins["name"].isin(self.features["name"][self.features["light"].isin(["amber", "red"])])]

    @property
    def vintages(self) -> pd.DataFrame:
        """The months that have loans old enough to judge."""
        if "labelled" not in self.months:
            return pd.DataFrame()
        return self.months[self.months["labelled"] > 0]

    @property
    def validated_gini(self) -> float | None:
        """On the run's test rows."""
        return gini(self.performance["run_auc"]).value if self.performance else None


def pack_history(packs: list[dict[str, Any]]) -> pd.DataFrame:
    """A row for each pack, by period."""
    rows = []
    for pack in sorted(packs, key=lambda pack: pack["period"]):
        performance = unflat(pack["performance"] or {})
        rows.append(
            {
                "period": pack["period"],
                "source": pack["source"],
                "n": pack["n"],
                "psi": pack["score_psi"],
                "light": pack["score_light"],
                "approval_rate": unflat(pack["approvals"][0])["approval_rate"],
                "overridden": pack["overrides"]["overridden"],
                "gini": performance.get("gini", Estimate.undefined("no outcomes")),
                "bad": performance.get("bad"),
                "expected_bad": performance.get("expected_bad"),
            }
        )
    return pd.DataFrame(rows)
