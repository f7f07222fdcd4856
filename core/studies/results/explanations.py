"""What drives a run's scorers, worked out from its stored models on a sample of test rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from creditbench.estimators.base import Contributions
from creditbench.estimators.registry import SCORERS, tags_of
from creditbench.explain.drivers import blocks, importance
from creditbench.explain.proxies import proxy_strength
from creditbench.explain.rationales import shap_agreement
from creditbench.explain.replacement import permutation_importance
from creditbench.metrics.estimate import proportion, why_no_ranking
from creditbench.portfolio.groups import SEX_SUFFIX, protected_groupings, protected_groups_by
from creditbench.portfolio.sample.target import OUTCOME_NAMES
from creditbench.studies.models import stored_scorer
from creditbench.studies.results.rationales import applicants_in_words, checked, kept_texts
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import StoredStudy

_ROWS_EXPLAINED = 500
# A forest's SHAP values take about a hundred times as long as a booster's.
_ROWS_EXPLAINED_BY_A_FOREST = 200
_ROWS_PERMUTED, _PERMUTATIONS = 2_000, 5
_ROWS_FOR_PROXIES = 3_000
_PREFERRED = (
    "hybrid",
    "lightgbm",
    "xgboost",
    "hist-gb",
    "logistic",
    "woe",
    "scorecard",
    "short-card",
    "random-forest",
    "lightgbm-fixed",
)


def explaining_scorers(scorers: list[str]) -> list[str]:
    """The scorers that have contributions, the one to show first."""
    names = (name for name in scorers if tags_of(name).has_contributions)
    return sorted(names, key=lambda name: (*_PREFERRED, name).index(name))


def leading_scorer(study: StoredStudy, awaited: Collection[str] = ()) -> str:
    """The scorer that screens and the report open with. It is fixed in advance, not chosen on the test rows.

    It is one of the fitted scorers, or of those that are `awaited`.
    """
    names = [name for name in SCORERS if name in study.model_names or name in awaited]
    cards = [name for name in names if tags_of(name).has_whole_points]
    if study.of_kind(RunSettings).settings.bins and cards:
        return cards[0]
    return [*explaining_scorers(names), names[-1]][0]


@dataclass(frozen=True)
class Drivers:
    """Some test applicants, their contributions, and the columns by importance."""

    records: pd.DataFrame
    contributions: Contributions
    ranking: pd.DataFrame
    quantities: pd.DataFrame
    """The `records`, with a blank for each special code."""

    def dots(self, columns: int) -> pd.DataFrame:
        """Each applicant's contribution for the leading columns, with the rank of a number."""
        tables = []
        for name, label in self.ranking.head(columns)[["column", "label"]].itertuples(index=False):
            values = self.records[name]
            if pd.api.types.is_float_dtype(values):
                rank = self.quantities[name].rank(pct=True)
            else:
                rank = np.nan
            own = {"label": label, "value": values.astype(object), "rank": rank}
            tables.append(pd.DataFrame(own | {"contribution": self.contributions.values[name]}))
        return pd.concat(tables).rename_axis("row").reset_index()


def drivers(study: StoredStudy, name: str) -> Drivers:
    """Explain a sample of the test rows by a scorer that has contributions."""
    if tags_of(name).is_slow_to_explain:
        size = _ROWS_EXPLAINED_BY_A_FOREST
    else:
        size = _ROWS_EXPLAINED
    X = study.loans.features(study.some_of(study.loans.test, size))
    scorer = stored_scorer(study, name)
    # The charts place a text by its score.
    X = X.assign(**scorer.text_scores(X))
    contributions = scorer.contributions(X)
    ranking = importance(contributions)
    ranking.insert(1, "label", [study.loans.schema.column(column).label for column in ranking["column"]])
    quantities = pd.DataFrame({name: study.loans.schema.column(name).quantities(X[name]) for name in X})
    return Drivers(X, contributions, ranking, quantities)


def fit_table(study: StoredStudy) -> pd.DataFrame:
    """The train-test gap, and the settings that each model ended with."""
    rows = []
    for name in (name for name in study.model_names if tags_of(name).has_contributions):
        result = study.scored(name)
        area = study.test_labels.auc(result.test_raw)
        shown = [f"{key} {value:.3g}" for key, value in result.params.items() if isinstance(value, int | float)]
        gap = None
        if result.train_auc is not None and area.value is not None:
            gap = result.train_auc - area.value
        described = {"tuned": result.tuned, "settings": ", ".join(shown)}
        rows.append({"scorer": name, "train_auc": result.train_auc, "auc": area, "gap": gap, **described})
    return pd.DataFrame(rows)


def permutation_table(study: StoredStudy, name: str) -> pd.DataFrame:
    """The AUC that is lost when each column or block is shuffled."""
    loans = study.loans
    rows = study.some_of(loans.test, _ROWS_PERMUTED)
    if why_no_ranking(loans.outcomes(rows)):
        return pd.DataFrame()
    units = {
        "column": {column.name: [column.name] for column in loans.schema.features},
        "block": blocks(loans.schema.features),
    }
    tables = {
        kind: permutation_importance(
            stored_scorer(study, name),
            loans.sample(rows),
            own,
            _PERMUTATIONS,
            study.settings.split.seed,
        )
        for kind, own in units.items()
        if own
    }
    return pd.concat(tables, names=["replaced"]).reset_index(0).assign(n=len(rows))


def proxy_table(study: StoredStudy) -> pd.DataFrame:
    """For each protected grouping, how well the scored columns reveal it."""
    loans = study.loans
    rows = study.some_of(loans.train if len(loans.train) else loans.test, _ROWS_FOR_PROXIES)
    found = []
    for grouping in protected_groupings(loans.portfolio):
        groups = protected_groups_by(loans.portfolio, grouping).iloc[rows]
        sample = loans.sample(rows, study.columns)
        others = sample.X.drop(columns=grouping.removesuffix(SEX_SUFFIX), errors="ignore")
        proxy = proxy_strength(replace(sample, X=others), groups, study.settings.split.seed)
        labels = ", ".join(loans.schema.column(name).label for name in proxy.revealed_by)
        found.append(
            {"column": grouping, "n": len(rows), "group": proxy.group, "auc": proxy.auc, "revealed_by": labels}
        )
    return pd.DataFrame(found)


def rationale_table(study: StoredStudy) -> pd.DataFrame:
    """Each stored rationale beside its outcome, what it mentions and what is wrong with it."""
    texts = kept_texts(study.results)
    if texts.empty:
        return pd.DataFrame()
    loans, scored = study.loans, study.llm_result()
    X, positions = loans.features(texts.index), np.searchsorted(loans.test, texts.index)
    found = checked(study, X, scored.test_raw[positions], texts.tolist())
    table = pd.DataFrame({"row": texts.index, "bad": loans.outcomes(texts.index), "pd": [each.pd for each in found]})
    table["outcome"] = table["bad"].map(OUTCOME_NAMES)
    table["wrong"] = (table["bad"] >= 0) & ((table["pd"] >= scored.threshold) != table["bad"])
    table["applicant"] = applicants_in_words(study.described_columns, X)
    table["rationale"] = texts.to_numpy()
    table["mentions"] = [each.mentions for each in found]
    table["flags"] = [each.flags for each in found]
    table["shap_agreement"] = np.nan
    if explainers := explaining_scorers(study.model_names):
        values = stored_scorer(study, explainers[0]).contributions(X.head(_ROWS_EXPLAINED)).values
        agreement = map(shap_agreement, table["mentions"], (row for _, row in values.iterrows()))
        table["shap_agreement"] = pd.Series(agreement, dtype=float)
    return table


def matching_rationales(
    table: pd.DataFrame, words: str, outcome: int | None, wrong: bool | None, flagged: bool, rows: pd.Index | None
) -> pd.DataFrame:
    """The rows of a `rationale_table` that pass the filters. One that is None or empty lets everything through."""
    keep = table["rationale"].str.contains(words, case=False, regex=False)
    keep &= (outcome is None) | (table["bad"] == outcome)
    keep &= (wrong is None) | ((table["wrong"] == wrong) & (table["bad"] >= 0))
    keep &= (not flagged) | table["flags"].map(bool)
    return table[keep if rows is None else keep & table["row"].isin(rows)]


def mention_table(study: StoredStudy) -> pd.DataFrame:
    """How often each column and block is mentioned, beside what a fitted model makes of it."""
    features, rationales = study.loans.schema.features, rationale_table(study)
    units = [("column", column.name, [column.name]) for column in features]
    units += [("block", block, names) for block, names in blocks(features).items()]
    table = pd.DataFrame(
        {
            "replaced": kind,
            "unit": unit,
            "mentioned": proportion(
                sum(bool(set(names) & set(own)) for own in rationales["mentions"]), len(rationales)
            ),
        }
        for kind, unit, names in units
    )
    if explainers := explaining_scorers(study.model_names):
        values = drivers(study, explainers[0]).contributions.values
        values = values.reindex(columns=study.loans.schema.feature_names, fill_value=0.0)
        table["importance"] = [values[names].sum(axis=1).abs().mean() for _, _, names in units]
        if len(permuted := permutation_table(study, explainers[0])):
            table = table.merge(permuted.drop(columns="n"), on=["replaced", "unit"])
    return table.rename(columns={"replaced": "kind"}).sort_values(
        "mentioned", key=lambda rates: rates.map(lambda r: -r.value)
    )
