"""Logged calls of `Model.decide` with a card: 10,000 from four processes at once, and as services send records."""

import multiprocessing
import time
from collections.abc import Mapping

import numpy as np
import pandas as pd
from common import DATA, load, machine

import creditbench
from creditbench.store.store import Store

PROCESSES = 4
CALLS = 10_000


def live_card(portfolio, name: str) -> creditbench.Model:
    run = creditbench.run(portfolio, scorers="woe")
    run.choose_cutoff("woe", cutoff=0.2)
    run.freeze("woe", name).promote()
    return creditbench.Model(name)


def timed(model: creditbench.Model, records: list[Mapping]) -> pd.DataFrame:
    """Each call's milliseconds, and whether it was flagged. One call that is not logged comes first."""
    model.decide(records[0], log=False)
    calls = []
    for record in records:
        start = time.perf_counter()
        result = model.decide(record)
        calls.append({"ms": (time.perf_counter() - start) * 1000, "is_flagged": bool(result["flags"])})
    return pd.DataFrame(calls)


def show(what: str, calls: pd.DataFrame) -> None:
    mean, median, tail = calls["ms"].mean(), *np.percentile(calls["ms"], [50, 99])
    counts = f"{len(calls)} calls, {calls['is_flagged'].sum()} flagged"
    print(f"{what}: {counts}; mean {mean:.2f} ms, median {median:.2f} ms, 99th percentile {tail:.2f} ms")


def work(name: str, records: list[Mapping], all_ready) -> pd.DataFrame:
    model = creditbench.Model(name)
    model.decide(records[0], log=False)
    all_ready.wait()
    return timed(model, records)


def from_four_processes(model: creditbench.Model, records: list[dict]) -> None:
    numbered = [records[call % len(records)] | {"reference": str(call)} for call in range(CALLS)]
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(PROCESSES) as pool:
        all_ready = manager.Barrier(PROCESSES)
        shares = [(model.name.partition("@")[0], numbered[first::PROCESSES], all_ready) for first in range(PROCESSES)]
        show(f"{PROCESSES} processes", pd.concat(pool.starmap(work, shares, chunksize=1)))
    lending = Store().lending
    logged = pd.concat(lending.batch(batch["id"]) for batch in lending.batches(model.name))["reference"]
    print(f"The log has {len(logged)} rows, and lacks {len(set(map(str, range(CALLS))) - set(logged))} of the calls.")


def as_services_send_them(name: str, model: creditbench.Model, texts: pd.DataFrame, typed: pd.DataFrame) -> None:
    show(f"{name}, typed", timed(model, typed.to_dict("records")))
    records = texts.to_dict("records")
    show(f"{name}, all as text", timed(model, records))
    numbers = [column.name for column in model.credit_model.inputs.asked if column.kind == "number"]
    show(f"{name}, with a number far out of range", timed(model, [each | {numbers[0]: "9e8"} for each in records]))


def read_twice(file) -> tuple[pd.DataFrame, pd.DataFrame]:
    return pd.read_csv(file, dtype=str, keep_default_na=False, nrows=1000), pd.read_csv(file, nrows=1000)


if __name__ == "__main__":
    print(machine())
    card = live_card(load("hmeq.csv"), "hmeq")
    from_four_processes(card, pd.read_csv(DATA / "hmeq.csv").to_dict("records"))
    as_services_send_them("hmeq", card, *read_twice(DATA / "hmeq.csv"))

    german = creditbench.load("sample:german")
    as_services_send_them("sample:german", live_card(german, "german"), german.cells, german.table)

    club = DATA / "lending_club_text.csv"
    card = live_card(creditbench.load(club, target="bad_loans", bad="1"), "club")
    as_services_send_them("Lending Club", card, *read_twice(club))
