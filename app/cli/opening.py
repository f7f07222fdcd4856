"""Opening what a command names. The library is imported only then, so that `--help` is quick."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from creditbench.store.store import Store
    from creditbench.studies.study import StoredStudy
    from creditbench.workbench.model import Model


def open_store() -> "Store":
    """Open the store in its usual folder."""
    from creditbench.store.store import Store

    return Store()


def open_study(run: str) -> "StoredStudy":
    """Open a study of the usual store."""
    from creditbench.studies.study import StoredStudy

    return StoredStudy(open_store(), run)


def open_model(name: str, scorer: str | None) -> "Model":
    """Open a frozen version, or one of a run's scorers."""
    from creditbench.workbench import frozen

    return frozen.open_model(open_store(), name, scorer)


def open_models(name: str, scorer: str | None) -> list["Model"]:
    """As `open_model`, but a bare name opens each of its versions."""
    from creditbench.workbench import frozen

    return frozen.open_models(open_store(), name, scorer)
