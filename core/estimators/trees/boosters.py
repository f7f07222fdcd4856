"""LightGBM, XGBoost and scikit-learn's histogram boosting."""

import numpy as np
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from creditbench.estimators.base import Params
from creditbench.estimators.trees.boosting import PATIENCE, Booster, Encoded
from creditbench.estimators.trees.ensemble import Matrix
from creditbench.estimators.trees.tree_format import Tree, model_text, xgboost_trees
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.sample.sample import Sample


def _threads(rows: int) -> int:
    """On a small book, threads spend more time waiting for each other than working. Zero means all."""
    return 1 if rows < 10_000 else 0


def _row_share(rows: int) -> float:
    return 0.8 if rows >= 100 else 1.0


def lightgbm_settings(params: Params, rows: int, seed: int) -> Params:
    """A booster's settings in LightGBM's own terms."""
    return {
        "objective": "binary",
        "learning_rate": params["learning_rate"],
        "num_leaves": params["leaves"],
        "min_data_in_leaf": params["leaf_rows"],
        "min_data_in_bin": min(3, params["leaf_rows"]),
        "feature_fraction": params["column_share"],
        "bagging_fraction": _row_share(rows),
        "bagging_freq": 1,
        "lambda_l2": params["l2"],
        "feature_pre_filter": False,
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": _threads(rows),
        "verbose": -1,
    }


class LightGBM(Booster):
    """Gradient-boosted trees, fitted by LightGBM.

    Settings that are left as None follow the number of rows: shallow trees below 1,500, deep ones above 20,000, and in
    between whichever does better on a fifth of them. A category counts by its 60 commonest values.

    Parameters
    ----------
    rounds, learning_rate
        The number of trees, and how much each counts.
    leaves, leaf_rows
        The most leaves in a tree, and the fewest rows in a leaf.
    column_share
        The share of the columns that a tree may use.
    l2
        The penalty on large leaf values.
    monotone
        By column: "+" if more must be riskier, or "-" if it must be safer.
    class_weight
        "balanced", or a weight for each of the outcomes 0 and 1. The PDs then no longer match the default rate.
    random_state
        The seed.
    text
        The columns that hold free text. Each is scored by what its texts mean.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"housing": ["own"] * 50 + ["rent"] * 50})
    >>> y = [1] * 10 + [0] * 40 + [1] * 30 + [0] * 20
    >>> model = LightGBM(learning_rate=0.1).fit(X, y)
    >>> model.predict_proba(pd.DataFrame({"housing": ["own", "rent"]}))[:, 1].round(1).tolist()
    [0.2, 0.6]
    """

    title = "LightGBM"

    def _boost(self, training: Encoded, held: Encoded | None) -> int:
        import lightgbm

        def dataset(rows: Encoded) -> lightgbm.Dataset:
            return lightgbm.Dataset(rows.matrix, rows.y.astype(np.float32), weight=rows.weights)

        settings = lightgbm_settings(self.params_, len(training.y), self._seed)
        if self._constraints:
            settings["monotone_constraints"] = self._constraints
        booster = lightgbm.train(
            settings,
            dataset(training),
            self.params_["rounds"],
            valid_sets=[dataset(held)] if held else None,
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)] if held else None,
        )
        self._keep(booster.model_to_string())
        return booster.best_iteration or booster.current_iteration()


class FixedLightGBM(LightGBM):
    """The cooperative paper's second LightGBM, which is never tuned. The paper does not give its settings."""

    title = "LightGBM (fixed)"

    def _suited_params(self, sample: Sample) -> Params:
        return {"rounds": 300, "learning_rate": 0.05, "leaves": 31, "leaf_rows": 20, "column_share": 0.8, "l2": 0.0}

    def search_space(self, rows: int) -> Params:
        return {}


class XGBoost(Booster):
    """Gradient-boosted trees, fitted by XGBoost.

    Its parameters and their defaults are those of `LightGBM`, which describes them. XGBoost sizes a leaf by its
    hessian, so `leaf_rows` holds only roughly.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"housing": ["own"] * 50 + ["rent"] * 50})
    >>> y = [1] * 10 + [0] * 40 + [1] * 30 + [0] * 20
    >>> model = XGBoost(learning_rate=0.1).fit(X, y)
    >>> model.predict_proba(pd.DataFrame({"housing": ["own", "rent"]}))[:, 1].round(1).tolist()
    [0.2, 0.6]
    """

    title = "XGBoost"

    def _boost(self, training: Encoded, held: Encoded | None) -> int:
        import xgboost

        def dataset(rows: Encoded) -> xgboost.DMatrix:
            return xgboost.DMatrix(rows.matrix, rows.y, weight=rows.weights)

        rate = training.y.mean()
        settings = {
            "objective": "binary:logistic",
            "eta": self.params_["learning_rate"],
            "grow_policy": "lossguide",
            "max_depth": 0,
            "max_leaves": self.params_["leaves"],
            # XGBoost sizes a leaf by its hessian, which shrinks as the fit improves.
            "min_child_weight": self.params_["leaf_rows"] * rate * (1 - rate) / 3,
            "colsample_bytree": self.params_["column_share"],
            "subsample": _row_share(len(training.y)),
            "lambda": self.params_["l2"],
            "seed": self._seed,
            "nthread": _threads(len(training.y)),
        }
        if self._constraints:
            settings["monotone_constraints"] = tuple(self._constraints)
        booster = xgboost.train(
            settings,
            dataset(training),
            self.params_["rounds"],
            evals=[(dataset(held), "held")] if held else None,
            callbacks=[xgboost.callback.EarlyStopping(rounds=PATIENCE, save_best=True)] if held else None,
            verbose_eval=False,
        )
        self._keep(booster.save_raw("json").decode())
        return booster.num_boosted_rounds()

    def _lightgbm_text(self) -> str:
        """XGBoost adds its leaves up in single precision, which no export could match."""
        return model_text(*xgboost_trees(self.model_text_))

    def _shap_values(self, matrix: Matrix) -> tuple[Floats, float]:
        import shap
        import xgboost

        booster = xgboost.Booster(model_file=bytearray(self.model_text_.encode()))
        explanation = shap.TreeExplainer(booster)(matrix)
        return explanation.values.astype(float), float(explanation.base_values[0])


class HistogramBoosting(Booster):
    """Gradient-boosted trees, fitted by scikit-learn's `HistGradientBoostingClassifier`.

    Its parameters and their defaults are those of `LightGBM`, which describes them. Here `column_share` is the share
    of the columns that each split may use.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"housing": ["own"] * 50 + ["rent"] * 50})
    >>> y = [1] * 10 + [0] * 40 + [1] * 30 + [0] * 20
    >>> model = HistogramBoosting(learning_rate=0.1).fit(X, y)
    >>> model.predict_proba(pd.DataFrame({"housing": ["own", "rent"]}))[:, 1].round(1).tolist()
    [0.2, 0.6]
    """

    title = "Histogram boosting"

    def _boost(self, training: Encoded, held: Encoded | None) -> int:
        from sklearn.ensemble import HistGradientBoostingClassifier

        # A column with no value at all cannot be binned.
        matrix = np.where(np.isnan(training.matrix).all(axis=0), 0, training.matrix)
        validation = dict(zip(("X_val", "y_val", "sample_weight_val"), held or (), strict=False))
        model = HistGradientBoostingClassifier(
            learning_rate=self.params_["learning_rate"],
            max_iter=self.params_["rounds"],
            max_leaf_nodes=self.params_["leaves"],
            min_samples_leaf=self.params_["leaf_rows"],
            max_features=self.params_["column_share"],
            l2_regularization=self.params_["l2"],
            monotonic_cst=self._constraints,
            early_stopping=held is not None,
            n_iter_no_change=PATIENCE,
            random_state=self._seed,
        )
        with threadpool_limits(_threads(len(matrix)) or None, "openmp"):
            model.fit(matrix, training.y, training.weights, **validation)
        if held:
            rounds = max(1, int(np.argmax(model.validation_score_)))
        else:
            rounds = model.n_iter_
        self._keep(model_text(_histogram_trees(model, rounds), matrix.shape[1]))
        return rounds


def _histogram_trees(model: BaseEstimator, rounds: int) -> list[Tree]:
    """The first trees of a fitted histogram booster, with its starting score spread over them.

    scikit-learn has no public way to these trees. shap reads them, and keeps up with scikit-learn's changes.
    """
    import shap

    ensemble = shap.TreeExplainer(model).model
    start = np.asarray(ensemble.base_offset).item()
    return [
        Tree(
            is_leaf=tree.children_left < 0,
            feature=tree.features,
            threshold=tree.thresholds,
            missing_left=tree.children_default == tree.children_left,
            left=tree.children_left,
            right=tree.children_right,
            value=tree.values[:, 0] + start / rounds,
            rows=tree.node_sample_weight,
        )
        for tree in ensemble.trees[:rounds]
    ]
