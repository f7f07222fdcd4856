"""Where each light stands after a series of monitoring packs. Only evidence clears an amber or a red one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from creditbench.lending.drift import AUC_RED, GAP_RED, RATIO_RED, times_apart
from creditbench.messages import Message

ENOUGH_APPLICANTS, ENOUGH_OF_EACH_OUTCOME = 100, 30
CLEARING = (
    "An amber or red light stands until a later pack has enough evidence on the same question: for drift, "
    f"{ENOUGH_APPLICANTS} applicants and a light that is not unclear; for the AUC and calibration, "
    f"{ENOUGH_OF_EACH_OUTCOME} bad and {ENOUGH_OF_EACH_OUTCOME} good loans, and a figure that is short of red or, for "
    "the AUC, clearly above the one that failed."
)
_SEVERITY = {"amber": 1, "red": 2}
StoredPack = Mapping[str, Any]


@dataclass(frozen=True)
class Light:
    """What one pack says on one question."""

    question: Message
    colour: str
    pack: StoredPack
    has_enough_rows: bool
    looks_red: bool = False
    """Its figure is as far off as a red one's, whether or not the interval confirms that."""

    @property
    def severity(self) -> int:
        """2 for red, 1 for amber, and else 0."""
        return _SEVERITY.get(self.colour, 0)

    def replaces(self, earlier: "Light | None") -> bool:
        """A warning always counts. Anything better than before takes evidence."""
        if self.severity >= max(earlier.severity if earlier else 0, 1):
            return True
        if not self.has_enough_rows or self.colour == "unclear":
            return False
        return not self.looks_red or (earlier is not None and self._ranks_clearly_better(earlier))

    def _ranks_clearly_better(self, earlier: "Light") -> bool:
        # A run's own AUC can be too high by luck, and then no later one comes near it.
        if self.question.code != "question-ranking" or not (interval := self.pack["performance"]["auc_ci"]):
            return False
        return bool(interval[0] > earlier.pack["performance"]["auc"])


def standing_lights(packs: Sequence[StoredPack]) -> list[Light]:
    """From packs in the order of time: for each question that one has answered, the light that stands."""
    standing: dict[tuple[str, ...], Light] = {}
    for pack in packs:
        for light in _lights(pack):
            key = (light.question.code, *light.question.params.values())
            if light.replaces(standing.get(key)):
                standing[key] = light
    return list(standing.values())


def reminders(packs: Sequence[StoredPack]) -> list[Message]:
    """The amber and red lights that stand from before the last of these packs, the worst first."""
    earlier = [light for light in standing_lights(packs) if light.severity and light.pack is not packs[-1]]
    found = []
    for light in sorted(earlier, key=lambda light: -light.severity):
        place = {"pack": light.pack["pack"], "period": light.pack["period"]}
        found.append(Message("light-stands", question=light.question, light=light.colour, **place))
    return found


def _lights(pack: StoredPack) -> Iterator[Light]:
    has_applicants = pack["effective_n"] >= ENOUGH_APPLICANTS
    yield Light(Message("question-score"), pack["score_light"], pack, has_applicants)
    for column in pack["features"]:
        if column["scored"]:
            yield Light(Message("question-column", name=column["name"]), column["light"], pack, has_applicants)
    if not (found := pack["performance"]):
        return
    bad_rows = found.get("bad_rows", found["bad"])
    has_loans = min(bad_rows, found["labelled"] - bad_rows) >= ENOUGH_OF_EACH_OUTCOME
    if found["auc_light"]:
        yield Light(Message("question-ranking"), found["auc_light"], pack, has_loans, -found["auc_change"] >= AUC_RED)
    if found["calibration_light"]:
        times = times_apart(found["default_rate"], found["mean_pd"], found["labelled"])
        looks_red = abs(found["calibration_gap"]) >= GAP_RED or times >= RATIO_RED
        yield Light(Message("question-calibration"), found["calibration_light"], pack, has_loans, looks_red)
