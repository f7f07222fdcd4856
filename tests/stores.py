"""Fitting a run once for many tests, each of which gets a store of its own."""

import shutil

import pytest

import creditbench
from tests.books import ROOT

# The released stores that opening must upgrade.
IN_OLDER_FORMATS = [ROOT / "tests" / "fixtures" / f"store-{release}.zip" for release in ("1.0.0", "2.0.0")]


def fitted_once(fit):
    """Make a fixture of a function that takes nothing and returns a run.

    The function is called for the first test that needs it. Later tests get a copy of the store as it left it, so
    they must not open their store before this fixture does.
    """
    kept = {}

    @pytest.fixture(name=fit.__name__)
    def run_in_a_copy(home, tmp_path_factory):
        if kept:
            shutil.copytree(kept["folder"], home)
        else:
            run = fit()
            folder = shutil.copytree(home, tmp_path_factory.mktemp("fitted") / "home")
            kept.update(run=run.id, folder=folder)
        return creditbench.Run(kept["run"])

    return run_in_a_copy
