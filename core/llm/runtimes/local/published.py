"""A model as its makers publish it: a folder with a tokenizer and safetensors weights."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence, Sized
from functools import cached_property
from pathlib import Path

from creditbench.llm.questions import Question
from creditbench.llm.runtimes.local.generation import Decoder, generate
from creditbench.llm.runtimes.local.models import LocalModel, Scored, Written
from creditbench.llm.runtimes.local.tokenizer import ChatTokenizer
from creditbench.llm.runtimes.local.tree_decoder import TreeDecoder
from creditbench.weights.files import end_of_reply_ids


class PublishedModel(LocalModel):
    """Each library has a subclass. Making one reads no weights, so that counting tokens is quick."""

    def __init__(self, folder: Path, tokenizer: ChatTokenizer, context_tokens: int) -> None:
        self.tokenizer = tokenizer
        self.context_tokens = context_tokens
        self.stop_ids = tokenizer.end_ids | end_of_reply_ids(folder)

    @cached_property
    @abstractmethod
    def decoder(self) -> Decoder:
        """The weights in memory, loaded on first use."""

    def load(self) -> None:
        _ = self.decoder

    def count_tokens(self, questions: Sequence[Question]) -> tuple[list[int], int]:
        return [len(prompt) for prompt in self.tokenizer.encode(questions)], self.context_tokens

    def score(self, questions: Sequence[Question]) -> list[Scored]:
        answers = [self.tokenizer.answer_ids(question) for question in questions]
        if questions[0].by_fact:
            assert isinstance(self.decoder, TreeDecoder)
            in_pieces = self.tokenizer.encode_by_fact(questions)
            return _scored(self.decoder.log_odds_by_fact(in_pieces, answers), in_pieces)
        prompts = self.tokenizer.encode(questions)
        return _scored(self.decoder.log_odds(prompts, answers), prompts)

    def write(self, questions: Sequence[Question], most: int, penalty: float) -> Iterator[list[Written]]:
        prompts = self.tokenizer.encode(questions)
        stop_ids = self.stop_ids
        if questions[0].task == "line":
            stop_ids = stop_ids | self.tokenizer.line_end_ids
        for written in generate(self.decoder, prompts, stop_ids, most, penalty):
            yield [
                Written(
                    text=self.tokenizer.decode(tokens),
                    ended=tokens[-1] in stop_ids,
                    prompt_tokens=len(prompt),
                    completion_tokens=len(tokens),
                )
                for prompt, tokens in zip(prompts, written, strict=True)
            ]


def _scored(log_odds: list[float], prompts: Sequence[Sized]) -> list[Scored]:
    return [
        Scored(log_odds=value, prompt_tokens=len(prompt), completion_tokens=1)
        for value, prompt in zip(log_odds, prompts, strict=True)
    ]
