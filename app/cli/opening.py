"""Opening what a command names. The library is imported only then, so that `--help` is quick."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from creditbench.studies.study import StoredStudy
    from creditbench.workbench.lender import Lender


def open_study(run: str) -> "StoredStudy":
    """From the usual store."""
    from creditbench.store.store import Store
    from creditbench.studies.study import StoredStudy

    return StoredStudy(Store(), run)


def open_model(model: str, scorer: str | None) -> "Lender":
    """A frozen version, or one of a run's scorers."""
    from creditbench.store.store import Store
    from creditbench.workbench.frozen import open_lender

    return open_lender(Store(), model, scorer)
