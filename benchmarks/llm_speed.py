"""The default model in int8 beside the same weights in float32 on torch, and in llama.cpp's own server.

Run it from the project's root as `PYTHONPATH=. python benchmarks/llm_speed.py`. Each side is timed warm, on the same
prompts and cores. The float32 side needs 11 GB of memory.
"""

import os
import resource
import time
from pathlib import Path

import numpy as np
import torch
from common import SCRATCH, balanced_rows, llm_bench, machine
from scipy.stats import spearmanr
from transformers import AutoModelForCausalLM

from creditbench.llm.questions import Question, no_progress
from creditbench.llm.runtimes.local.download import fetch_model
from creditbench.llm.runtimes.local.gguf import GgufModel
from creditbench.llm.runtimes.local.prefix_tree import PrefixTree, visibility
from creditbench.llm.runtimes.local.published import PublishedModel
from creditbench.llm.settings import LLMSettings
from creditbench.metrics.calibration import log_odds
from creditbench.metrics.ranking import auc
from creditbench.studies.fitting import fit_llm
from tests.llm.gguf_file import write_gguf

FILE, ROWS_AN_OUTCOME, TIMED_ROWS, LEADS = "spanish_CreditScoring.csv", 30, 6, 3
ROWS_A_PASS = 10


def seconds_an_applicant(model: GgufModel | PublishedModel, questions: list[Question]) -> tuple[float, np.ndarray]:
    """The first applicant warms the model up, and fills its prompt cache."""
    model.score(questions[:LEADS])
    timed = questions[LEADS : LEADS * (TIMED_ROWS + 1)]
    started = time.perf_counter()
    scores = [result["log_odds"] for result in model.score(timed)]
    return (time.perf_counter() - started) / TIMED_ROWS, np.reshape(scores, (-1, LEADS)).mean(axis=1)


def exact_scores(folder: Path, questions: list[Question]) -> tuple[float, np.ndarray]:
    """By transformers' own forward pass, with a mask that lets prompts share their starts. Also its seconds."""
    tokenizer = PublishedModel(folder, "cpu", "float32").tokenizer
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).requires_grad_(False)
    scores, started = [], time.perf_counter()
    for start in range(0, len(questions), LEADS * ROWS_A_PASS):
        asked = questions[start : start + LEADS * ROWS_A_PASS]
        tree = PrefixTree.of(tokenizer.encode(asked), [])
        mask = torch.where(torch.from_numpy(visibility(tree.depths)), 0.0, -torch.inf)[None, None]
        tokens, positions = torch.tensor([tree.tokens]), torch.tensor([tree.depths])
        logits = model(tokens, mask, positions, use_cache=False, logits_to_keep=torch.tensor(tree.ends)).logits[0]
        answers = map(tokenizer.answer_ids, asked)
        scores += [float(row[bad] - row[good]) for row, (bad, good) in zip(logits, answers, strict=True)]
    return (time.perf_counter() - started) * LEADS / len(questions), np.reshape(scores, (-1, LEADS)).mean(axis=1)


if __name__ == "__main__":
    bench, folder = llm_bench(FILE), fetch_model(LLMSettings().name, no_progress)
    rows, scorer = balanced_rows(bench, bench.book.test, ROWS_AN_OUTCOME), fit_llm(bench)
    X, y = bench.book.features(rows), bench.book.outcomes(rows)
    rounded, questions = log_odds(scorer.predict_pd(X)), scorer.questions(X)
    print(machine(), f"int8: {seconds_an_applicant(PublishedModel(folder, 'cpu', 'int8'), questions)[0]:.2f} s")
    print(f"Peak memory so far: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB", flush=True)
    server = GgufModel(write_gguf(folder, Path(SCRATCH.name) / "model.gguf", os.environ.get("GGUF_TYPE", "Q4_0")))
    pace, served = seconds_an_applicant(server, questions)
    print(f"llama.cpp: {pace:.2f} s", flush=True)
    print(f"float32: {seconds_an_applicant(PublishedModel(folder, 'cpu', 'float32'), questions)[0]:.2f} s", flush=True)
    pace, exact = exact_scores(folder, questions)
    print(f"float32 with all shared starts computed once: {pace:.2f} s")
    print(f"Rank correlation {spearmanr(exact, rounded).statistic:.3f}; AUC {auc(y, rounded)}, exact {auc(y, exact)}")
    timed = slice(1, TIMED_ROWS + 1)
    print(
        f"Error in log-odds: int8 {np.std((rounded - exact)[timed]):.2f}, llama.cpp {np.std(served - exact[timed]):.2f}"
    )
