"""From a path, a data frame or a sample's name to a portfolio."""

from collections.abc import Collection
from pathlib import Path
from typing import Self

from creditbench.options import Flat, Options, as_texts, given
from creditbench.portfolio.building import build_portfolio
from creditbench.portfolio.bundled.catalog import read_sample
from creditbench.portfolio.dictionary import read_dictionary
from creditbench.portfolio.files.layout import RawTable, ReadOptions
from creditbench.portfolio.files.reader import Source, read_table
from creditbench.portfolio.portfolio import Portfolio, PortfolioSettings
from creditbench.portfolio.text_columns import with_texts


class LoadSettings(Options):
    """How to read a file, and what the analyst states about it. A bundled portfolio brings what is not stated."""

    reading: ReadOptions
    stated: PortfolioSettings
    texts: tuple[str, ...] = ()
    """The columns to score as text, whatever the dictionary says."""

    @classmethod
    def from_flat(cls, flat: Flat) -> Self:
        """From the fields of `ReadOptions` and of `PortfolioSettings`, with the dictionary as a file, and `text`."""
        options = given(flat)
        reading = ReadOptions.taken_from(options)
        if "dictionary" in options:
            options["dictionary"] = read_dictionary(options["dictionary"])
        for side in options.keys() & {"bad", "good"}:
            options[side] = as_texts(options[side])
        texts = as_texts(options.pop("text", ()))
        return cls(reading=reading, stated=PortfolioSettings(**options), texts=texts)


def open_source(
    source: Source, reading: ReadOptions, expected: Collection[str] = ()
) -> tuple[str, RawTable, PortfolioSettings]:
    """A name to show, the cells, and the setup that a bundled portfolio comes with."""
    if isinstance(source, str) and source.startswith("sample:"):
        return read_sample(source.removeprefix("sample:"))
    name = "table"
    if isinstance(source, str | Path):
        name = Path(source).name
    return name.encode(errors="replace").decode(), read_table(source, reading, expected), PortfolioSettings()


def load_portfolio(source: Source, settings: LoadSettings) -> Portfolio:
    """Read the source, and settle each column's kind and role and each row's outcome."""
    name, raw, setup = open_source(source, settings.reading)
    stated = settings.stated
    if stated.target not in (None, setup.target) or stated.good or stated.bad_when is not None:
        # A sample's bad value belongs to its own target.
        setup = setup.replace(bad=())
    setup = with_texts(setup.replace(**stated.named_fields()), raw, settings.texts)
    return build_portfolio(name, raw, setup)
