"""Frozen versions: opening one by its name, making one and importing one."""

import threading
from collections.abc import Collection, Iterable
from typing import Any

from creditbench.errors import InputError
from creditbench.lending.cutoff_points import cutoff_points
from creditbench.lending.policy import Policy
from creditbench.lending.succession import check_rules_kept
from creditbench.lending.version import Origin, check_name, fingerprint, load_credit_model, name_and_number
from creditbench.store.model_files import commentary_in, read_version, read_version_file
from creditbench.store.store import Store
from creditbench.store.versions import is_version
from creditbench.studies.study import StoredStudy
from creditbench.workbench.commentary import carry_commentary, latest_commentary
from creditbench.workbench.model import Model
from creditbench.workbench.report.figures import with_report

_freezing = threading.Lock()


def open_model(store: Store, name: str, scorer: str | None) -> Model:
    """Open a version such as personal@2, the live version of a name, or a run's `scorer`."""
    name = store.versions.resolve(name)
    if is_version(name):
        model = Model.of_version(store, name)
        if scorer not in (None, model.scorer):
            raise InputError(f"{name} holds the scorer {model.scorer}, and not {scorer}. Leave --scorer out.")
        return model
    study = StoredStudy(store, name)
    if scorer is None:
        raise InputError(f"Say which of the run's scorers you mean (--scorer): {', '.join(study.model_names)}.")
    return Model.of_run(study, scorer)


def open_models(store: Store, name: str, scorer: str | None) -> list[Model]:
    """As `open_model`, but a bare name opens each of its versions: first the live one, or else the newest."""
    if first := store.promotions.live(name) or store.versions.last(name):
        return open_model(store, first, scorer).namesakes()
    return [open_model(store, name, scorer)]


def freeze(model: Model, name: str, drop_rules: Collection[str] = ()) -> str:
    """Store a run's scorer and its policy as the name's next version, and return its id.

    Raises if the name's last version has a rule that this policy lacks, unless `drop_rules` has its reason.
    """
    check_name(name)
    document = model.document()
    if last := last_version(model.store, name):
        check_rules_kept(last.name, last.policy, model.policy, drop_rules)
    elif drop_rules:
        raise InputError(f"There is no version of {name!r} to drop a rule from.")
    document = with_report(model, document)
    # Once its run is deleted, only this says for sure which portfolio's archive it belongs in.
    facts = _facts(document) | {"portfolio_id": model.study.record.portfolio_id}
    version = model.store.versions.add(name, document, facts)
    carry_commentary(latest_commentary(model), Model.of_version(model.store, version))
    return version


def freeze_once(model: Model, name: str, drop_rules: Collection[str] = ()) -> str:
    """As `freeze`, unless this model and policy have a version of that name already, as after a double click."""
    with _freezing:
        return _first_named(name, frozen_as(model)) or freeze(model, name, drop_rules)


def last_version(store: Store, name: str) -> Model | None:
    """Open the version of that name with the highest number, if the store has any."""
    last = store.versions.last(name)
    return Model.of_version(store, last) if last else None


def frozen_as(model: Model) -> list[str]:
    """List the versions that hold this scorer of a run with its present policy."""
    own = [each for each in model.store.versions.all() if (each["run"], each["scorer"]) == (model.run, model.scorer)]
    # Reading a stored rule afresh may change its terms, and with them the code.
    as_stored = Policy(**model.store.lending.policy(model.run, model.scorer) or {})
    return [each["model"] for each in own if each["policy_code"] in (model.policy.code, as_stored.code)]


def import_version(store: Store, data: bytes, name: str | None = None) -> str:
    """Store an exported version under its own name and number, or else as the next version of `name`.

    A model that was never frozen takes its scorer's name. Importing a file twice stores it once.
    """
    model, document = read_version_file(data)
    commentary = commentary_in(data)
    version = _stored_once(store, model, document, name)
    carry_commentary(commentary, Model.of_version(store, version))
    return version


def _stored_once(store: Store, model: str, document: dict[str, Any], name: str | None) -> str:
    facts = _facts(document)
    if name is not None or not is_version(model):
        name = check_name(name or document["scorer"])
        same = (each["model"] for each in store.versions.all() if each["fingerprint"] == facts["fingerprint"])
        return _first_named(name, same) or store.versions.add(name, document, facts)
    own_name, number = name_and_number(model)
    held = store.versions.facts(model)
    if held is None:
        return store.versions.add(own_name, document, facts, number)
    own_fingerprints = {facts["fingerprint"], document["origin"].get("trimmed_from")} - {None}
    if own_fingerprints.isdisjoint([held["fingerprint"], held.get("first_fingerprint")]):
        raise InputError(f"This store has given the name {model} to another model. Choose a new one (--name).")
    store.versions.restore(model, document)
    return model


def _first_named(name: str, versions: Iterable[str]) -> str | None:
    return next((version for version in versions if version.startswith(f"{name}@")), None)


def _facts(document: dict[str, Any]) -> dict[str, Any]:
    origin, policy = Origin(**document["origin"]), Policy(**document["policy"])
    return {
        "scorer": document["scorer"],
        "cutoff": policy.cutoff,
        "cutoff_points": cutoff_points(load_credit_model(read_version(document)), policy),
        "frozen": origin.frozen,
        "run": origin.run,
        "portfolio": origin.portfolio,
        "policy_code": policy.code,
        "fingerprint": fingerprint(document),
    }
