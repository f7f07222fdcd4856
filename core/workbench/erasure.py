"""Erasing a portfolio, and saying what of it remains."""

from typing import Any

from creditbench.lending.version import fingerprint
from creditbench.messages import Message
from creditbench.store.portfolios import PortfolioRecord
from creditbench.store.store import Store
from creditbench.text.vectors import CACHE

ERASED = "(erased)"


def erase_portfolio(store: Store, key: str) -> list[Message]:
    """Erase its rows, runs, calls, texts' vectors and name. It returns what remains, and why."""
    record, shared_calls = store.portfolios.get(key), store.portfolios.shared_calls(key)
    made_from_it = _versions_made_from(store, record)
    for model in made_from_it:
        _forget_the_name(store, model, record.name)
    is_compacted = store.portfolios.erase(key)
    store.runs.remove_spare_locks()
    CACHE.clear()

    living = [version["model"] for version in store.versions.all()]
    remains = []
    if own := [model for model in living if model in made_from_it]:
        remains.append(Message("versions-remain", models=own))
    for owner in [*living, *(run.id for run in store.runs.all())]:
        remains += _left_in_the_log(store, owner, record.name)
    if record.name in [other.name for other in store.portfolios.all()]:
        remains.append(Message("namesake-remains"))
    if shared_calls:
        remains.append(Message("calls-remain", calls=shared_calls))
    if not is_compacted:
        remains.append(Message("write-ahead-log-remains"))
    return remains


def _versions_made_from(store: Store, record: PortfolioRecord) -> list[str]:
    """List them, deleted ones too. Where a version's run is gone, only the file's name can tell."""
    is_own = {run.id: run.portfolio_id == record.id for run in store.runs.all()}
    versions = store.versions.all(with_deleted=True)
    return [each["model"] for each in versions if is_own.get(each["run"], each["portfolio"] == record.name)]


def _forget_the_name(store: Store, model: str, name: str) -> None:
    facts: dict[str, Any] = (store.versions.facts(model) or {}) | {"portfolio": ERASED}
    document = None
    if model in [version["model"] for version in store.versions.all()]:
        document = store.versions.document(model)
        document["origin"]["portfolio"] = ERASED
        if report := document.get("report"):
            # The title is the run's name, which is often the file's, or made from it.
            report["name"] = ERASED
        # An export from before is still the same model, and `import` must know it for that.
        facts |= {"first_fingerprint": facts["fingerprint"], "fingerprint": fingerprint(document)}
    store.versions.rewrite(model, document, facts)
    store.packs.rename_source(model, name, ERASED)


def _left_in_the_log(store: Store, owner: str, name: str) -> list[Message]:
    """What a surviving version or run has kept from files of that name."""
    remains = []
    if batches := [batch["id"] for batch in store.lending.batches(owner) if batch["source"] == name]:
        remains.append(Message("batches-remain", owner=owner, batches=sorted(batches)))
    if files := [file["id"] for file in store.outcomes.of(owner) if file["source"] == name]:
        remains.append(Message("outcomes-remain", owner=owner, files=files))
    if packs := [pack["pack"] for pack in store.packs.of(owner) if pack["source"] == name]:
        remains.append(Message("packs-remain", owner=owner, packs=packs))
    return remains
