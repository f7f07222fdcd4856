"""The store, part by part."""

from pathlib import Path

from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.store.calls import Calls
from creditbench.store.commentaries import Commentaries
from creditbench.store.database import Database
from creditbench.store.lending import Lending
from creditbench.store.outcomes import OutcomeFiles
from creditbench.store.packs import Packs
from creditbench.store.portfolios import Portfolios
from creditbench.store.promotions import Promotions
from creditbench.store.runs import Runs
from creditbench.store.split_portfolios import read_loans
from creditbench.store.text_vectors import TextVectors
from creditbench.store.variants import Variants
from creditbench.store.versions import Versions


class Store:
    """Opens the file in that folder, or else in the usual one."""

    def __init__(self, home: Path | None = None) -> None:
        self.database = Database(home)
        self.portfolios = Portfolios(self.database)
        self.runs = Runs(self.database)
        self.lending = Lending(self.database)
        self.versions = Versions(self.database)
        self.promotions = Promotions(self.database)
        self.outcomes = OutcomeFiles(self.database)
        self.packs = Packs(self.database)
        self.commentaries = Commentaries(self.database)
        self.text_vectors = TextVectors(self.database)
        self.variants = Variants(self.database)

    def calls(self, portfolio_id: str | None) -> Calls:
        """The call cache, as that portfolio uses it."""
        return Calls(self.database, portfolio_id)

    def loans(self, run: str) -> SplitPortfolio:
        """A stored run's rows, read and split as they were when it was made."""
        portfolio = self.portfolios.get(self.runs.get(run).portfolio_id)
        return read_loans(self.database, run, portfolio.name, self.portfolios.raw(portfolio.id))
