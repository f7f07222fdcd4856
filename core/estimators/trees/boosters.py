"""LightGBM, XGBoost and scikit-learn's histogram boosting."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from creditbench.estimators.base import Params
from creditbench.estimators.trees.boosting import PATIENCE, Booster, Sample
from creditbench.estimators.trees.ensemble import Matrix
from creditbench.estimators.trees.tree_format import Tree, model_text
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.sample.target import Outcomes


def _threads(rows: int) -> int:
    """On a small book, threads spend more time waiting for each other than working. Zero means all."""
    return 1 if rows < 10_000 else 0


def _row_share(rows: int) -> float:
    return 0.8 if rows >= 100 else 1.0


def lightgbm_settings(params: Params, rows: int, seed: int) -> Params:
    return {
        "objective": "binary",
        "learning_rate": params["rate"],
        "num_leaves": params["leaves"],
        "min_data_in_leaf": params["leaf_rows"],
        "min_data_in_bin": min(3, params["leaf_rows"]),
        "feature_fraction": params["columns"],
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
    title = "LightGBM"

    def _boost(self, training: Sample, held: Sample | None) -> int:
        import lightgbm

        def dataset(sample: Sample) -> lightgbm.Dataset:
            return lightgbm.Dataset(sample[0], sample[1].astype(np.float32), weight=sample[2])

        settings = lightgbm_settings(self.params_, len(training[1]), self.context.seed)
        if self.context.monotone:
            settings["monotone_constraints"] = self.encoder_.constraints(self.context.monotone)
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

    def _suited_params(self, X: pd.DataFrame, y: Outcomes) -> Params:
        return {"rounds": 300, "rate": 0.05, "leaves": 31, "leaf_rows": 20, "columns": 0.8, "l2": 0.0}

    def sample_params(self, random: np.random.Generator, rows: int) -> Any:
        return None


class XGBoost(Booster):
    title = "XGBoost"

    def _boost(self, training: Sample, held: Sample | None) -> int:
        import xgboost

        def dataset(sample: Sample) -> xgboost.DMatrix:
            return xgboost.DMatrix(sample[0], sample[1], weight=sample[2])

        rate = training[1].mean()
        settings = {
            "objective": "binary:logistic",
            "eta": self.params_["rate"],
            "grow_policy": "lossguide",
            "max_depth": 0,
            "max_leaves": self.params_["leaves"],
            # XGBoost sizes a leaf by its hessian, which shrinks as the fit improves.
            "min_child_weight": self.params_["leaf_rows"] * rate * (1 - rate) / 3,
            "colsample_bytree": self.params_["columns"],
            "subsample": _row_share(len(training[1])),
            "lambda": self.params_["l2"],
            "seed": self.context.seed,
            "nthread": _threads(len(training[1])),
        }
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

    @cached_property
    def _booster(self) -> Any:
        import xgboost

        return xgboost.Booster(model_file=bytearray(self.model_text_.encode()))

    def _raw(self, matrix: Matrix, contributions: bool = False) -> Floats:
        import xgboost

        raw = self._booster.predict(
            xgboost.DMatrix(matrix), output_margin=not contributions, pred_contribs=contributions
        )
        return raw.astype(float)


class HistogramBoosting(Booster):
    title = "Histogram boosting"

    def _boost(self, training: Sample, held: Sample | None) -> int:
        from sklearn.ensemble import HistGradientBoostingClassifier

        # A column with no value at all cannot be binned.
        matrix = np.where(np.isnan(training[0]).all(axis=0), 0, training[0])
        validation = dict(zip(("X_val", "y_val", "sample_weight_val"), held or (), strict=False))
        model = HistGradientBoostingClassifier(
            learning_rate=self.params_["rate"],
            max_iter=self.params_["rounds"],
            max_leaf_nodes=self.params_["leaves"],
            min_samples_leaf=self.params_["leaf_rows"],
            max_features=self.params_["columns"],
            l2_regularization=self.params_["l2"],
            early_stopping=held is not None,
            n_iter_no_change=PATIENCE,
            random_state=self.context.seed,
        )
        with threadpool_limits(_threads(len(matrix)) or None, "openmp"):
            model.fit(matrix, training[1], training[2], **validation)
        rounds = max(1, int(np.argmax(model.validation_score_))) if held else model.n_iter_
        start = float(model._baseline_prediction.item())
        trees = [
            Tree(
                is_leaf=nodes["is_leaf"].astype(bool),
                feature=nodes["feature_idx"],
                threshold=nodes["num_threshold"],
                missing_left=nodes["missing_go_to_left"],
                left=nodes["left"],
                right=nodes["right"],
                value=nodes["value"] + start / rounds,
                rows=nodes["count"],
            )
            for nodes in (predictor.nodes for (predictor,) in model._predictors[:rounds])
        ]
        self._keep(model_text(trees, matrix.shape[1]))
        return rounds
