"""Opening what a command names. The library is imported only then, so that `--help` is quick."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from creditbench.studies.study import StoredStudy
    from creditbench.workbench.model import Model


def open_study(run: str) -> "StoredStudy":
    """From the usual store."""
    from creditbench.store.store import Store
    from creditbench.studies.study import StoredStudy

    return StoredStudy(Store(), run)


def open_model(name: str, scorer: str | None) -> "Model":
    """A frozen version, or one of a run's scorers."""
    from creditbench.store.store import Store
    from creditbench.workbench import frozen

    return frozen.open_model(Store(), name, scorer)
