"""What a run's rows were like, for monitoring to compare later files with."""

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.lending.drift import Spread, column_bins
from creditbench.lending.later_sample import Design
from creditbench.lending.monitoring import Baseline
from creditbench.metrics.drawn import weighted_back
from creditbench.metrics.estimate import Floats, each_weight, weights_at
from creditbench.models.applicants import ApplicantFile
from creditbench.models.credit_model import CreditModel
from creditbench.portfolio.expressions.evaluation import evaluate
from creditbench.portfolio.expressions.scope import Scope
from creditbench.portfolio.groups import shared_edges
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.rare_values import FEWEST_SHARING
from creditbench.portfolio.split import Rows
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.studies.payloads import ScorerResult
from creditbench.studies.study import StoredStudy

# With fewer labelled rows than this, the unlabelled ones help to show what the book was like.
_FEW_TRAINING_ROWS = 200


def baseline_of(study: StoredStudy, model: CreditModel) -> Baseline:
    """Describe all who applied and their scores, for one model. A card of whole points is monitored on its own bins."""
    loans, result, estimator = study.loans, study.scored(model.scorer), model.estimator
    rows = loans.train if len(loans.train) >= _FEW_TRAINING_ROWS else loans.reference
    protected = [column for column in loans.schema.protected if column.kind in ("number", "category")]
    X = loans.sample(rows, list(dict.fromkeys(estimator.needed_columns + [column.name for column in protected]))).X
    plain = model.inputs.quantities(X)
    applied = {name: _with_the_refused(loans, values, loans.weights(rows)) for name, values in X.items()}
    applied |= _texts_as_numbers(loans, model, rows)
    bins = {}
    for name, (values, _) in applied.items():
        column = loans.schema.column(name)
        bins[name] = column_bins(column.quantities(values)).replace(specials=column.special_codes)
    if estimator.tags.has_whole_points:
        bins |= {factor.name: factor.bins for factor in estimator.points_card().factors}
    pds, weights = result.test, weighted_back(loans.outcomes(loans.test), loans.weights(loans.test), result.drawn)
    if len(result.train_rows) >= result.asked:
        pds, weights = result.train, loans.weights(result.train_rows)
    if loans.refused is not None and result.refused is not None:
        theirs = loans.refused.train[~np.isnan(result.refused[loans.refused.train])]
        own = each_weight(weights, len(pds))
        pds = np.concatenate([pds, result.refused[theirs]])
        weights = np.concatenate([own, loans.refused.weights(theirs, own.sum())])
    is_scored = ~np.isnan(pds)
    return Baseline(
        columns={name: Spread.of(values, own, bins[name]) for name, (values, own) in applied.items()},
        score=Spread.of(pd.Series(pds[is_scored]), weights_at(weights, is_scored)),
        bands={c.name: shared_edges(plain[c.name]) for c in protected if c.kind == "number"},
        auc=study.test_labels.auc(result.test),
        time_column=study.settings.split.time_column,
        window_months=study.settings.split.window_months,
        design=design_without_borrowers(loans.portfolio),
    )


def _texts_as_numbers(
    loans: SplitPortfolio, model: CreditModel, training: Rows
) -> dict[str, tuple[pd.Series, Floats | None]]:
    """Scores are those of the test rows, because the texts that a model has learned from score further apart."""
    rows = loans.test if model.scored_texts and len(loans.test) else training
    found = {}
    for name in model.inputs.texts:
        texts, weights = _with_the_refused(loans, loans.portfolio.table[name].iloc[rows], loans.weights(rows))
        found[name] = model.as_monitored(texts.to_frame())[name], weights
    return found


def _with_the_refused(
    loans: SplitPortfolio, values: pd.Series, weights: Floats | None
) -> tuple[pd.Series, Floats | None]:
    """A column of loans and its weights, followed by any refused applicants who have that column."""
    refused = loans.refused
    if refused is None or values.name not in refused.table:
        return values, weights
    own = each_weight(weights, len(values))
    everyone = refused.below(values.to_frame(), refused.train)[values.name]
    return everyone, np.concatenate([own, refused.weights(refused.train, own.sum())])


def design_without_borrowers(portfolio: Portfolio) -> Design:
    """A baseline may leave the store in a model's file, so it keeps no exclusion such as `loan_id = 'L17'`."""
    design = Design.of(portfolio.schema.setup)
    kept = {reason: text for reason, text in design.exclude.items() if not _may_name_a_borrower(text, portfolio)}
    return design.replace(exclude=kept, withheld=len(design.exclude) - len(kept))


def _may_name_a_borrower(expression: str, portfolio: Portfolio) -> bool:
    # Most files need no expression, and sqlglot takes a moment to import.
    from creditbench.portfolio.expressions.named_values import value_tests

    scope = Scope.of(portfolio.schema.columns, portfolio.table)
    try:
        for test in value_tests(expression, list(portfolio.table)):
            loans = evaluate(scope.condition(test, "an exclusion"), portfolio.table).sum()
            if 0 < loans < FEWEST_SHARING:
                return True
    except InputError:
        # What cannot be checked is not handed on.
        return True
    return False


def honest_pds(
    loans: SplitPortfolio, result: ScorerResult, model: CreditModel, file: ApplicantFile
) -> tuple[Floats, int]:
    """The PDs, and how many are out-of-fold scores, because a model is overconfident on its own training rows."""
    X = file.applicants.X
    portfolio = loans.portfolio
    scored = model.estimator.needed_columns
    trained_on = loans.sample(result.train_rows, scored).X
    given = X[scored]
    # Two applicants can agree in every scored column, and then only an id tells them apart.
    for name in [column.name for column in portfolio.schema.columns if column.role == "id"]:
        if name in file.file_names:
            trained_on = trained_on.assign(**{name: portfolio.text(name).to_numpy()[result.train_rows]})
            given = given.assign(**{name: file.portfolio.text(file.file_names[name]).to_numpy()})
    trained = pd.Series(result.train, pd.util.hash_pandas_object(trained_on, index=False))
    # A record that several training rows share may just as well be a new applicant's.
    held = trained[~trained.index.duplicated(keep=False)].reindex(pd.util.hash_pandas_object(given, index=False))
    return np.where(held.isna(), model.pds(model.unsteered(X)), held), int(held.notna().sum())
