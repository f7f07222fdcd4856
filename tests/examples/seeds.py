"""A kind of study: each scorer under several seeds. In the product, its settings go in `studies/settings.py`."""

from functools import partial

from creditbench.metrics.ranking import auc
from creditbench.studies.fitting import new_scorer, training_sample
from creditbench.studies.payloads import PlainScores
from creditbench.studies.settings import StudySettings
from creditbench.studies.tasks import Task


class SeedSettings(StudySettings):
    kind = "seeds"
    seeds: int = 3


def check(book, settings):
    book.check_labelled()


def tasks(bench):
    wanted = [(name, seed) for name in bench.settings.scorers for seed in range(bench.settings.seeds)]
    missing = [(name, seed) for name, seed in wanted if f"{name}/{seed}" not in bench.results]
    return [Task(f"Fitting {name}", partial(_fit, name=name, seed=seed)) for name, seed in missing]


def _fit(study, name, seed):
    scorer = new_scorer(study, name, {"random_state": seed}).fit_sample(training_sample(study, study.loans.train))
    study.save(f"{name}/{seed}", PlainScores(test=scorer.predict_pd(study.loans.features(study.loans.test))))


def scores(study):
    return {key: study.read(key, PlainScores).test for key in study.results}


def summary(study):
    areas = [auc(study.loans.outcomes(study.loans.test), pds).value for pds in scores(study).values()]
    return {"verdict": f"The AUC runs from {min(areas):.3f} to {max(areas):.3f}."}
