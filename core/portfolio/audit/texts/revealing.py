"""Phrases that tell a borrower's sex, age or origin, or whatever else a protected column holds."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from creditbench.messages import Message
from creditbench.portfolio.audit.texts.evidence import Bar, chance_of, telling_phrases, with_odds_times
from creditbench.portfolio.audit.texts.notes import Notes, shown
from creditbench.portfolio.audit.texts.phrases import Marks, Phrase
from creditbench.portfolio.audit.texts.words import word_lists
from creditbench.portfolio.groups import BLANK, band_labels, groups_by, protected_groupings, sex_column, shared_edges
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.rare_values import FEWEST_SHARING

_MOST_GROUPINGS, _MOST_GROUPS = 12, 8
_FEWEST_MEMBERS = 10
_HARMLESS_ODDS = 1.5
# A phrase gives a group away if it removes this share of the doubt: from a half to four fifths, say.
_DOUBT_REMOVED = 0.6
# For each group, of which a file has about ten.
_FALSE_ALARMS = 0.002
# Listed words in a smaller share of the texts are strays.
_FEWEST_LISTED = 0.002


def revelations(notes: Notes, portfolio: Portfolio) -> Iterator[tuple[str, list[Message]]]:
    """Each protected column or attribute that the texts reveal, with the evidence."""
    sex, sex_words = sex_column(portfolio), _sex_words(notes)
    for grouping in protected_groupings(portfolio)[:_MOST_GROUPINGS]:
        listed = sex_words if sex and grouping.startswith(sex) else []
        if evidence := _by_group(notes, portfolio, grouping, listed):
            yield repr(grouping), evidence
    ages, origins = word_lists("age"), word_lists("origin")
    # A stated age or nationality differs from note to note, so no single phrase need go with a column's group.
    by_attribute = {
        "sex": [] if sex else [phrase for side in sex_words for phrase in side],
        "age": notes.listed(ages["words"]) + notes.listed(ages["years"], ages["not_a_person"]),
        "origin": notes.listed(origins["words"]) + notes.listed(origins["nationalities"], origins["not_a_person"]),
    }
    for attribute, phrases in by_attribute.items():
        if (rows := int(notes.having(phrases).sum())) >= max(FEWEST_SHARING, _FEWEST_LISTED * len(notes)):
            yield attribute, [Message("listed-words", rows=rows, total=len(notes), phrases=shown(phrases))]


def _sex_words(notes: Notes) -> list[list[Phrase]]:
    """The male words that occur, and the female ones."""
    lists = word_lists("sex")
    male, female = (set(side) - set(lists["relatives"]) for side in zip(*lists["pairs"], strict=True))
    female |= {hers for his, hers in lists["trades"] if hers != his}
    return [notes.listed([*male, *lists["male"]]), notes.listed([*female, *lists["female"]])]


def _by_group(notes: Notes, portfolio: Portfolio, grouping: str, listed: list[list[Phrase]]) -> list[Message]:
    """The evidence for each group that some phrases give away. The same texts do not count for a second group."""
    evidence, is_told = [], np.zeros(len(notes), dtype=bool)
    for group, members, known in _groups(portfolio, grouping, notes.rows):
        if min(members.sum(), (known & ~members).sum()) < _FEWEST_MEMBERS:
            continue
        share = members.sum() / known.sum()
        bar = Bar(with_odds_times(share, _HARMLESS_ODDS), share + _DOUBT_REMOVED * (1 - share), _FALSE_ALARMS)
        phrases = telling_phrases(notes.phrases, members, known, bar)
        for side in listed:
            phrases += _listed_with(notes, side, members, known, bar, phrases)
        holders = notes.having(phrases) & known
        if (holders & ~is_told).sum() > holders.sum() / 2:
            counts = {"members": int(members[holders].sum()), "rows": int(holders.sum()), "share": share}
            evidence.append(Message("phrases-of-a-group", group=group, phrases=shown(phrases), **counts))
            is_told |= holders
    return evidence


def _listed_with(
    notes: Notes, listed: list[Phrase], members: Marks, known: Marks, bar: Bar, found: list[Phrase]
) -> list[Phrase]:
    """The listed words of one sex that go with this group, if that is no luck. Those already `found` are left out."""
    present = [phrase for phrase in listed if known[phrase.holders].any()]
    telling = [each for each in present if members[each.holders].sum() >= bar.telling * known[each.holders].sum()]
    holders = notes.having(telling) & known
    chance = chance_of(int(members[holders].sum()), int(holders.sum()), members.sum() / known.sum())
    if chance * (1 + len(present) - len(telling)) ** 2 > _FALSE_ALARMS:
        return []
    is_found = notes.having(found)
    return [phrase for phrase in telling if not is_found[phrase.holders].all()]


def _groups(portfolio: Portfolio, grouping: str, rows: np.ndarray) -> Iterator[tuple[str, Marks, Marks]]:
    """Each group's name, its members among these rows, and the rows whose group is known."""
    if grouping in portfolio.table and portfolio.schema.column(grouping).kind in ("number", "date"):
        values = portfolio.quantities(grouping).iloc[rows]
        yield from _ends(values if pd.api.types.is_float_dtype(values) else values.dt.year.astype(float))
        return
    groups = groups_by(portfolio, grouping).iloc[rows]
    known = (groups != BLANK).to_numpy()
    for group in groups[known].value_counts().index[:_MOST_GROUPS]:
        yield str(group), (groups == group).to_numpy(), known


def _ends(numbers: pd.Series) -> list[tuple[str, Marks, Marks]]:
    """Those below and those above each quartile, the smallest groups first."""
    known, groups = numbers.notna().to_numpy(), []
    for edge in shared_edges(numbers):
        below, above = band_labels(np.array([edge]))
        groups += [(below, (numbers <= edge).to_numpy(), known), (above, (numbers > edge).to_numpy(), known)]
    return sorted(groups, key=lambda group: group[1].sum())
