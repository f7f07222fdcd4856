"""The loans of a run. Release 1 stored no typed values, and of the partition only the training and test rows."""

import pandas as pd

from creditbench.portfolio.building import whole_portfolio
from creditbench.portfolio.files.layout import RawTable
from creditbench.portfolio.portfolio import Schema
from creditbench.portfolio.sample.partition import Partition
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.portfolio.values.cells import Cells
from creditbench.store.blobs import Arrays


def loans_of_release_1(name: str, raw: RawTable, schema: Schema, split: Arrays, seed: int) -> SplitPortfolio:
    """Type the cells again by the run's schema, inferring nothing, and draw its validation rows again by its seed."""
    values = {}
    for column in schema.columns:
        values[column.name] = Cells(raw.cells[column.name], column.written_unit).read(column)[0]
    portfolio = whole_portfolio(name, raw, schema, pd.DataFrame(values))
    train, test, groups = (split[part].astype("int64") for part in ("train", "test", "groups"))
    return SplitPortfolio(portfolio, Partition.of_rows(train, test, groups, portfolio.outcomes, seed))
