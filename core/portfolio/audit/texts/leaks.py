"""Phrases that were written once the outcome was known."""

import numpy as np

from creditbench.messages import Message
from creditbench.portfolio.audit.texts.evidence import Bar, chance_of, telling_phrases, with_odds_times
from creditbench.portfolio.audit.texts.notes import Notes, shown
from creditbench.portfolio.audit.texts.phrases import Marks, Phrase
from creditbench.portfolio.audit.texts.words import word_lists

# An honest risk factor may multiply the odds of default by this much, and an honest strength divide them.
_RISK_FACTOR, _STRENGTH = 5, 10
_HONEST_BAD_RATE = 0.6
_FALSE_ALARMS = 0.01
_MOST_GOOD_LOANS = 0.6


def leak_evidence(notes: Notes, is_bad: Marks) -> list[Message]:
    """The phrases that nearly settle that a loan was bad, and those that settle that it was good."""
    if is_bad.all() or not is_bad.any():
        return []
    evidence = []
    for phrases in (_after_a_default(notes, is_bad), _after_repayment(notes, ~is_bad)):
        if (holders := notes.having(phrases)).any():
            counts = {"bad": int(is_bad[holders].sum()), "rows": int(holders.sum()), "rate": is_bad.mean()}
            evidence.append(Message("phrases-settle", phrases=shown(phrases), **counts))
    return evidence


def _after_a_default(notes: Notes, is_bad: Marks) -> list[Phrase]:
    rate, everyone = is_bad.mean(), np.ones_like(is_bad)
    honest = max(_HONEST_BAD_RATE, with_odds_times(rate, _RISK_FACTOR))
    # The second bar is for a common phrase that a few good loans have too, such as those that recovered.
    bars = [Bar(honest, max(0.95, (1 + honest) / 2)), Bar(with_odds_times(honest, 3), with_odds_times(honest, 6))]
    found = telling_phrases(notes.phrases, is_bad, everyone, bars[0])
    found = found or telling_phrases(notes.phrases, is_bad, everyone, bars[1])
    return _with_events(notes, found, "bad", is_bad, min(with_odds_times(rate, 16), max(0.8, honest)))


def _after_repayment(notes: Notes, is_good: Marks) -> list[Phrase]:
    rate = is_good.mean()
    bar = Bar(with_odds_times(rate, _STRENGTH), with_odds_times(rate, 5 * _STRENGTH))
    found = telling_phrases(notes.phrases, is_good, np.ones_like(is_good), bar) or _on_most_good_loans(notes, is_good)
    return _with_events(notes, found, "good", is_good, with_odds_times(rate, _STRENGTH))


def _on_most_good_loans(notes: Notes, is_good: Marks) -> list[Phrase]:
    """A small book cannot tell a safe group from a leak, but no honest phrase is on most good loans and no bad."""
    good, bad = notes.phrases.counts(is_good), notes.phrases.counts(~is_good)
    is_telling = (bad == 0) & (good >= _MOST_GOOD_LOANS * is_good.sum()) & (is_good.mean() ** good < 1e-6)
    return [notes.phrases[int(number)] for number in np.flatnonzero(is_telling)]


def _with_events(notes: Notes, found: list[Phrase], outcome: str, marks: Marks, share: float) -> list[Phrase]:
    """Add the listed events that go with this outcome. They are few and named beforehand, so less proof will do."""
    lists = word_lists("events")
    events = notes.listed(lists[outcome], unless=lists["not_this_loan"])
    telling = [event for event in events if marks[event.holders].mean() >= share]
    holders = notes.having(telling)
    chance = chance_of(int(marks[holders].sum()), int(holders.sum()), marks.mean())
    # Each event that was passed over was one more try.
    if chance * (1 + len(events) - len(telling)) > _FALSE_ALARMS:
        return found
    is_found = notes.having(found)
    return found + [event for event in telling if not is_found[event.holders].all()]
