"""Opening what a command names. The library is imported only then, so that `--help` is quick."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from creditbench.studies.study import Study
    from creditbench.workbench.lender import Lender


def open_study(run: str) -> "Study":
    """From the usual store."""
    from creditbench.store.store import Store
    from creditbench.studies.study import Study

    return Study(Store(), run)


def open_model(model: str, scorer: str | None) -> "Lender":
    """A frozen version, or one of a run's scorers."""
    from creditbench.store.store import Store
    from creditbench.workbench.frozen import open_lender

    return open_lender(Store(), model, scorer)
