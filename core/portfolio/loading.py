"""From a source and options, named as on the command line, to a portfolio."""

from collections.abc import Collection
from pathlib import Path

from creditbench.options import Flat, as_texts, given, take
from creditbench.portfolio.building import build_portfolio
from creditbench.portfolio.bundled.catalog import read_sample
from creditbench.portfolio.dictionary import read_dictionary
from creditbench.portfolio.files.layout import RawTable, ReadOptions
from creditbench.portfolio.files.reader import Source, read_table
from creditbench.portfolio.portfolio import Portfolio, PortfolioSettings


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


def load_portfolio(source: Source, flat: Flat) -> Portfolio:
    """`flat` holds the fields of `ReadOptions` and of `PortfolioSettings`, with the dictionary as a file."""
    options = given(flat)
    name, raw, setup = open_source(source, ReadOptions(**take(options, ReadOptions.model_fields)))
    if "dictionary" in options:
        options["dictionary"] = read_dictionary(options["dictionary"])
    for side in options.keys() & {"bad", "good"}:
        options[side] = as_texts(options[side])
    if options.get("target", setup.target) != setup.target or options.keys() & {"good", "bad_when"}:
        # A sample's bad value belongs to its own target.
        setup = setup.replace(bad=())
    return build_portfolio(name, raw, setup.replace(**options))
