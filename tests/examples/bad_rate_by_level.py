"""A scorer: the default rate of the applicant's level in the first category column."""

from creditbench.estimators.base import Scorer


class BadRateByLevel(Scorer):
    title = "Bad rate by level"

    def _fit(self, sample):
        self.column_ = sample.X.select_dtypes("category").columns[0]
        self.rates_ = sample.X.assign(bad=sample.y).groupby(self.column_, observed=True)["bad"].mean().to_dict()

    def _pds(self, X):
        # A level that it does not know gets no score, and so goes to a person.
        return X[self.column_].astype(object).map(self.rates_).to_numpy(float)

    def _forget(self, forgetting):
        kept = forgetting.kept_levels(self.column_)
        self.rates_ = {level: rate for level, rate in self.rates_.items() if level in kept}

    def _state(self):
        return {"column": self.column_, "rates": self.rates_}

    def _restore(self, state):
        self.column_, self.rates_ = state["column"], state["rates"]
