"""Whether listing low-variety columns first costs AUC, on 40 bad and 40 good training rows of three files."""

import numpy as np
from common import LARGE_FILE, load

from creditbench.llm.questions import no_progress
from creditbench.llm.runtimes.local.download import fetch_model
from creditbench.llm.runtimes.local.prefix_tree import PrefixTree
from creditbench.llm.runtimes.local.tokenizer import ChatTokenizer
from creditbench.metrics.paired import delong
from creditbench.portfolio.book import prepare_book
from creditbench.prompts.settings import PromptSettings
from creditbench.store.store import Store
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import Bench

settings = RunSettings()
tokenizer = ChatTokenizer(str(fetch_model(settings.llm.name, no_progress)))
for file in ("spanish_CreditScoring.csv", "hmeq.csv", LARGE_FILE):
    book = prepare_book(load(file), settings.split)
    sides = (book.train[book.outcomes(book.train) == outcome] for outcome in (0, 1))
    rows = np.concatenate([side[np.random.default_rng(0).permutation(len(side))[:40]] for side in sides])
    bench, X = Bench(Store(), book, settings), book.features(rows)
    scorers = [bench.fit_llm(PromptSettings(column_order=order)) for order in ("low-variety", "file")]
    tokens = [len(PrefixTree.of(tokenizer.encode(scorer.questions(X)), []).tokens) for scorer in scorers]
    gap = delong(book.outcomes(rows), *(scorer.predict_pd(X) for scorer in scorers)).difference
    print(
        f"{file}: AUC {gap:+.3f} against the file's order, with {tokens[0] / tokens[1]:.0%} of its tokens", flush=True
    )
