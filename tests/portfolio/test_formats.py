"""Files that are no plain text: workbooks, archives, Parquet and the statistics packages' own."""

import io
import uuid
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import creditbench
from creditbench import InputError


def parquet_of(**columns):
    pq.write_table(
        pa.table(columns),
        buffer := io.BytesIO(),
        compression="zstd",
        store_schema=False,
        dictionary_pagesize_limit=1 << 24,
    )
    return buffer.getvalue()


def test_parquet_uuids_and_decimals():
    ids = [uuid.uuid5(uuid.NAMESPACE_DNS, str(n)) for n in range(3)]
    amounts = pa.array([Decimal("1.234"), Decimal("0"), None], pa.decimal128(20, 3))
    tiny = pa.array([Decimal("0E-10"), Decimal("1E-8"), Decimal("25000")], pa.decimal128(30, 10))
    portfolio = creditbench.load(parquet_of(key=pa.array([i.bytes for i in ids], pa.uuid()), amount=amounts, tiny=tiny))
    assert portfolio.cells["key"].tolist() == list(map(str, ids)) and portfolio.table["amount"][:2].tolist() == [
        1.234,
        0,
    ]
    assert portfolio.table["tiny"].tolist() == [0, 1e-8, 25000] and not portfolio.schema.findings
    assert creditbench.load(pd.DataFrame({"a": [Decimal("1.234"), None], "b": 1})).table["a"][0] == 1.234


@pytest.mark.parametrize("nested", [False, True])
def test_a_small_parquet_file_that_expands_without_limit_is_refused(nested):
    texts = pa.DictionaryArray.from_arrays(pa.array([0] * 20_000), pa.array(["x" * 100_000]))
    data = parquet_of(a=pa.ListArray.from_arrays([0, 20_000], texts) if nested else texts)
    with pytest.raises(InputError, match="would unpack"):
        creditbench.load(data)
