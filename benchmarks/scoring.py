"""Scoring 100,000 applicants with the scorecard and the hybrid, beside LightGBM's own prediction; and reasons."""

from common import LARGE_FILE, load, machine, seconds

import creditbench
from creditbench.lending.policy import Policy
from creditbench.lending.reasons import reasons
from creditbench.store.store import Store
from creditbench.studies.models import credit_model, stored_scorer
from creditbench.studies.study import StoredStudy

study = StoredStudy(Store(), creditbench.run(load(LARGE_FILE), scorers="lightgbm,scorecard,hybrid").id)
applicants = study.loans.features(study.loans.train[:100_000])
lightgbm = stored_scorer(study, "lightgbm")
matrix = lightgbm.encoder_.transform(applicants)
own = seconds(lambda: lightgbm.booster_.predict(matrix), best_of=3)
print(f"{machine()}\nLightGBM's own prediction: {own:.2f} s")
for name in ("scorecard", "hybrid"):
    model = credit_model(study, name)
    time = seconds(lambda model=model: model.pds(applicants), best_of=3)
    print(f"{name}: {time:.2f} s ({time / own:.2f} times)")
some = applicants[:1000]
time = seconds(lambda: reasons(model, Policy(cutoff=0.1), some), best_of=2)
print(f"The hybrid's reasons: {time:.2f} ms an applicant")

forest = model.estimator.members_["random-forest"]
exact, quick = forest.contributions(some[:200]).values, forest.path_contributions(some[:200]).values
print(f"The forest's largest contribution is SHAP's for {(exact.idxmax(axis=1) == quick.idxmax(axis=1)).mean():.0%}")
