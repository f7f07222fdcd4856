"""Calls a second through the cache and the store, against the tests' server at 200 ms and 16 at once."""

import sys
from pathlib import Path

from common import machine, seconds

import creditbench
from creditbench.llm.settings import LLMSettings
from creditbench.portfolio.split import SplitSettings
from creditbench.portfolio.split_portfolio import split_and_audit
from creditbench.store.store import Store
from creditbench.studies.fitting import fit_llm
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy

sys.path.append(str(Path(__file__).parents[1]))
from tests.fake_endpoint import FakeEndpoint

with FakeEndpoint(delay=0.2) as server:
    book, store = split_and_audit(creditbench.load("sample:german"), SplitSettings()), Store()
    settings = RunSettings(llm=LLMSettings(model="openai:fake", base_url=server.url, concurrency=16))
    portfolio = store.portfolios.add("german", book.portfolio.raw, book.schema.setup)
    scorer = fit_llm(PlannedStudy(store, book, settings, portfolio))
    scorer.predict_pd(book.features(book.test[:1]))
    rate = len(book.train) / seconds(lambda: scorer.predict_pd(book.features(book.train)))
print(f"{machine()}\n{len(book.train)} calls at {rate:.1f} a second: {rate / 80:.0%} of the ideal 80")
