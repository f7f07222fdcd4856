"""The portfolios that ship with the package."""

from creditbench.assets import FOLDER
from creditbench.options import check_choice
from creditbench.portfolio.bundled.synthetic import cooperative
from creditbench.portfolio.dictionary import read_dictionary
from creditbench.portfolio.files.layout import RawTable
from creditbench.portfolio.files.reader import read_table
from creditbench.portfolio.portfolio import PortfolioSettings

SAMPLES = {"german": "South German credit (public sample)", "cooperative": "Cooperative (synthetic sample)"}


def read_sample(name: str) -> tuple[str, RawTable, PortfolioSettings]:
    """A bundled portfolio's title, cells and setup."""
    title = SAMPLES[check_choice(name, SAMPLES, "sample")]
    dictionary = read_dictionary(FOLDER / "samples" / f"{name}.dictionary.csv")
    if name == "german":
        credit = (
            "South German Credit: Hans Hofmann's data, corrected by Ulrike Grömping (2019). UCI Machine Learning "
            "Repository, CC BY 4.0. Its codes were decoded to words."
        )
        setup = PortfolioSettings(
            target="credit_risk", bad=("bad",), dictionary=dictionary, origin="public", credit=credit
        )
        return title, read_table(FOLDER / "samples" / "german.csv"), setup
    credit = "Synthetic data from a seeded generator. No row is a real loan."
    setup = PortfolioSettings(target="default", bad=("1",), dictionary=dictionary, origin="synthetic", credit=credit)
    return title, read_table(cooperative()), setup
