"""Synthetic notes of a loan officer, put together from the phrases in `assets/samples/cooperative.notes.toml`."""

import numpy as np
from numpy.typing import NDArray

from creditbench.assets import load_toml

_SHARE_BLANK = 0.08
_REMARKS = 2
_TONES = ("good", "ordinary", "bad")
# In standard deviations of the risk: how far an impression strays from it, and where one tone gives way to the next.
_MISJUDGEMENT, _TONE_EDGES = 0.5, (-0.4, 0.7)


def officer_notes(risk: NDArray[np.float64], random: np.random.Generator) -> list[str]:
    """A note in English or Spanish for each applicant. Its remarks tend to be worse where `risk` is higher.

    `risk` has a mean of 0 and a standard deviation of 1. Language, opening and blanks say nothing of it.
    """
    languages = list(load_toml("samples/cooperative.notes.toml").values())
    impressions = risk[:, None] + random.normal(0, _MISJUDGEMENT, (len(risk), _REMARKS))

    def one_of(phrases: list[str]) -> str:
        return phrases[random.integers(len(phrases))]

    notes = []
    for tones in np.digitize(impressions, _TONE_EDGES):
        language = languages[random.integers(len(languages))]
        topics = list(language["topics"].values())
        chosen = random.permutation(len(topics))[:_REMARKS]
        remarks = [one_of(topics[topic][_TONES[tone]]) for topic, tone in zip(chosen, tones, strict=True)]
        note = " ".join([one_of(language["openings"]), *remarks])
        notes.append("" if random.random() < _SHARE_BLANK else note)
    return notes
