"""Frozen versions: making one, importing one, and putting one to work."""

import math
import threading
from collections.abc import Collection
from typing import Any

from creditbench.errors import InputError
from creditbench.lending.later_sample import Design, Watch
from creditbench.lending.monitoring import Baseline, Monitoring, monitor
from creditbench.lending.policy import Policy
from creditbench.lending.succession import check_rules_kept, differences
from creditbench.lending.version import Origin, Version, check_name, fingerprint, name_and_number, read_version_file
from creditbench.messages import Message
from creditbench.models.applicants import ApplicantFile
from creditbench.models.credit_model import CreditModel
from creditbench.store.store import Store
from creditbench.store.versions import is_version
from creditbench.studies.baseline import honest_pds
from creditbench.studies.progress import Relay
from creditbench.studies.study import StoredStudy
from creditbench.workbench.desk import Desk
from creditbench.workbench.lender import Lender

_freezing = threading.Lock()


class FrozenDesk(Lender):
    """A version at work. It needs no run."""

    def __init__(self, store: Store, model: str) -> None:
        self._document = store.versions.document(model)
        self.version = Version(**self._document)
        self.store, self.progress, self.owner = store, Relay(), model
        self.scorer, self.run = self.version.scorer, self.version.origin.run

    @property
    def name(self) -> str:
        """Such as personal@2."""
        return self.owner

    @property
    def model(self) -> CreditModel:
        """As it was frozen."""
        return self.version.model

    @property
    def policy(self) -> Policy:
        """As it was frozen."""
        return self.version.policy

    @property
    def baseline(self) -> Baseline:
        """As it was frozen, but with its run's whole design for as long as the store has that run."""
        if not self._has_its_run():
            return self.version.baseline
        return self.version.baseline.replace(design=Design.of(self.store.runs.schema(self.run).setup))

    def document(self) -> dict[str, Any]:
        """Exactly as it was stored."""
        return self._document

    def monitor(self, file: ApplicantFile, watch: Watch) -> Monitoring:
        """On the bins that were frozen with it. Only its run can tell which loans it was trained on."""
        if study := self.study():
            pds, trained_on = honest_pds(study, self.model, file)
        else:
            pds, trained_on = self.model.pds(file.applicants.X), 0
        return monitor(self.model, self.policy, self.baseline, file, watch, pds).out_of_fold(trained_on)

    def cautions(self) -> list[str]:
        """Those that held when it was frozen, and any rule of its own that is refused today."""
        refused = [rule.when_unknown for rule in self.policy.rules if rule.fault]
        found = [*map(str, [*self.unchosen_cutoff(), *refused]), *self.version.origin.other_cautions]
        return list(dict.fromkeys(found))

    def unchosen_cutoff(self) -> list[Message]:
        """For a version that was frozen with a stand-in."""
        return [Message("stand-in-cutoff")] if self.version.origin.has_stand_in_cutoff else []

    def changes(self) -> list[Message]:
        """What differs from the version before it, under a line that names that one. A first version has none."""
        name, _, number = self.name.partition("@")
        if not (last := last_version(self.store, name, int(number))):
            return []
        found = differences(last.version, self.version)
        return [Message("against-version", model=last.name), *found] if found else []

    def study(self) -> StoredStudy | None:
        """Its run, if this store still has it."""
        return StoredStudy(self.store, self.run) if self._has_its_run() else None

    def _has_its_run(self) -> bool:
        return self.run in [record.id for record in self.store.runs.all()]


def open_lender(store: Store, model: str, scorer: str | None) -> Lender:
    """`model` is a version such as personal@2, or a run, which needs a `scorer`."""
    if is_version(model):
        desk = FrozenDesk(store, model)
        if scorer not in (None, desk.scorer):
            raise InputError(f"{model} holds the scorer {desk.scorer}, and not {scorer}. Leave --scorer out.")
        return desk
    if numbered := [each["model"] for each in store.versions.all() if each["model"].startswith(f"{model}@")]:
        raise InputError(f"Say which version of {model!r} you mean: {', '.join(numbered)}.")
    study = StoredStudy(store, model)
    if scorer is None:
        raise InputError(f"Say which of the run's scorers you mean (--scorer): {', '.join(study.model_names)}.")
    return Desk(study, scorer)


def freeze(desk: Desk, name: str, drop_rules: Collection[str] = ()) -> str:
    """Store the desk's model and policy as the name's next version, and return its id.

    Raises if the name's last version has a rule that this policy lacks, unless `drop_rules` has its reason.
    """
    check_name(name)
    document = desk.document()
    if last := last_version(desk.store, name):
        check_rules_kept(last.name, last.policy, desk.policy, drop_rules)
    elif drop_rules:
        raise InputError(f"There is no version of {name!r} to drop a rule from.")
    return desk.store.versions.add(name, document, _facts(document))


def freeze_once(desk: Desk, name: str, drop_rules: Collection[str] = ()) -> str:
    """As `freeze`, unless this model and policy have a version of that name already, as after a double click."""
    with _freezing:
        held = next((model for model in frozen_as(desk) if model.startswith(f"{name}@")), None)
        return held or freeze(desk, name, drop_rules)


def last_version(store: Store, name: str, before: float = math.inf) -> FrozenDesk | None:
    """The one of that name with the highest number below `before`, if the store has any."""
    held = (version["model"].partition("@") for version in store.versions.all())
    numbers = [int(number) for own, _, number in held if own == name and int(number) < before]
    return FrozenDesk(store, f"{name}@{max(numbers)}") if numbers else None


def frozen_as(desk: Desk) -> list[str]:
    """The versions that hold the desk's model with its present policy."""
    own = [each for each in desk.store.versions.all() if (each["run"], each["scorer"]) == (desk.run, desk.scorer)]
    # Reading a stored rule afresh may change its terms, and with them the code.
    as_stored = Policy(**desk.store.lending.policy(desk.run, desk.scorer) or {})
    return [each["model"] for each in own if each["policy_code"] in (desk.policy.code, as_stored.code)]


def import_version(store: Store, data: bytes, name: str | None = None) -> str:
    """Store an exported version under its own name and number, or else as the next version of `name`.

    A model that was never frozen takes its scorer's name. Importing a file twice stores it once.
    """
    model, document = read_version_file(data)
    facts = _facts(document)
    if name is not None or not is_version(model):
        name = check_name(name or document["scorer"])
        same = (each["model"] for each in store.versions.all() if each["fingerprint"] == facts["fingerprint"])
        return next((held for held in same if held.startswith(f"{name}@")), None) or store.versions.add(
            name, document, facts
        )
    own_name, number = name_and_number(model)
    held = store.versions.facts(model)
    if held is None:
        return store.versions.add(own_name, document, facts, number)
    own_fingerprints = {facts["fingerprint"], document["origin"].get("trimmed_from")} - {None}
    if own_fingerprints.isdisjoint([held["fingerprint"], held.get("first_fingerprint")]):
        raise InputError(f"This store has given the name {model} to another model. Choose a new one (--name).")
    store.versions.restore(model, document)
    return model


def _facts(document: dict[str, Any]) -> dict[str, Any]:
    origin, policy = Origin(**document["origin"]), Policy(**document["policy"])
    return {
        "scorer": document["scorer"],
        "cutoff": policy.cutoff,
        "frozen": origin.frozen,
        "run": origin.run,
        "portfolio": origin.portfolio,
        "policy_code": policy.code,
        "fingerprint": fingerprint(document),
    }
