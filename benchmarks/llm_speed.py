"""The local scorer beside lm-eval: the same prompts, model, float32 and threads, both warm."""

from pathlib import Path

import numpy as np
import torch
from common import SCRATCH, machine, seconds
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

import creditbench
from creditbench.llm.questions import no_progress
from creditbench.llm.runtimes.local.download import fetch_model
from creditbench.llm.runtimes.local.prefix_tree import PrefixTree
from creditbench.llm.runtimes.local.tokenizer import ChatTokenizer
from creditbench.llm.settings import LLMSettings
from creditbench.portfolio.book import prepare_book
from creditbench.prompts.settings import PromptSettings
from creditbench.store.store import Store
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import Bench

PEER_APPLICANTS = {0: 12, 10: 4}


def multiply_rate() -> float:
    """Floating-point operations a second: the better of torch's two CPU kernels, at the model's own sizes."""
    x, weight = torch.randn(512, 960), torch.randn(2560, 960)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 512)
    kernels = [lambda: x @ weight.T, lambda: torch.ops.mkldnn._linear_pointwise(x, packed, None, "none", [], "")]
    return 2 * 512 * 960 * 2560 / min(seconds(kernel, best_of=50) for kernel in kernels)


def compare(shots: int, peer: HFLM, tokenizer: ChatTokenizer, rate: float) -> None:
    settings = RunSettings(prompt=PromptSettings(shots=shots))
    book = prepare_book(creditbench.load("sample:german"), settings.split)
    scorer = Bench(Store(Path(SCRATCH.name)), book, settings).fit_llm()
    applicants = book.features(book.test)
    # Another prompt loads the model, so that the shared prefix is still part of what is timed.
    Bench(Store(Path(SCRATCH.name)), book, settings).fit_llm(
        PromptSettings(paraphrase=2, shots=shots // 10)
    ).predict_pd(applicants[:2])
    ours = seconds(lambda: scorer.predict_pd(applicants)) / len(applicants)

    questions = scorer.questions(applicants)
    few = questions[: PEER_APPLICANTS[shots]]
    requests = [Instance("loglikelihood", {}, (tokenizer.text(q), a), 0) for q in few for a in q.answers or ()]
    peer.loglikelihood(requests[:2], disable_tqdm=True)
    times = {}
    for peer.batch_size_per_gpu in (1, 4):
        times[peer.batch_size_per_gpu] = seconds(lambda: peer.loglikelihood(requests, disable_tqdm=True)) / len(few)
    theirs = min(times.values())

    prompts, pds = tokenizer.encode(questions), scorer.predict_pd(applicants[: len(few)])
    bad, good = tokenizer.answer_ids(few[0])
    with torch.no_grad():
        logits = [peer.model(torch.tensor([prompt]), logits_to_keep=1).logits[0, -1] for prompt in prompts[: len(few)]]
    error = np.abs(np.log(pds / (1 - pds)) - [float(row[bad] - row[good]) for row in logits]).max()
    computed = len(PrefixTree.of(prompts, []).tokens) / len(prompts)
    weights = sum(parameter.numel() for parameter in peer.model.model.layers.parameters())
    print(
        f"{shots} shots: {np.mean([len(prompt) for prompt in prompts]):.0f} tokens a prompt, {computed:.0f} computed; "
        f"Creditbench {ours:.3f} s, lm-eval {theirs:.2f} s an applicant ({theirs / ours:.1f} times); "
        f"{2 * weights * computed / ours / rate:.0%} of the multiply rate; log-odds within {error:.1e} of a plain pass"
    )


if __name__ == "__main__":
    folder = str(fetch_model(LLMSettings().name, no_progress))
    best_rate = multiply_rate()
    print(f"{machine()}, {torch.get_num_threads()} threads, {best_rate / 1e9:.0f} GFLOP/s")
    harness = HFLM(pretrained=folder, dtype="float32", device="cpu")
    for count in PEER_APPLICANTS:
        compare(count, harness, ChatTokenizer(folder), best_rate)
