"""An LLM asked about each applicant."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from creditbench.llm.questions import Question, Reply
from creditbench.llm.session import LLMSession
from creditbench.metrics.calibration import log_odds
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.target import Outcomes
from creditbench.prompts.builder import ANSWERS, Prompt, build_prompt, rationale_request
from creditbench.scorers.base import Scorer, State


@dataclass(frozen=True)
class Answers:
    """The replies for each applicant: one, or one for each answer order."""

    replies: list[list[Reply]]

    @property
    def pds(self) -> Floats:
        """The mean of the orders' log-odds; missing if any call failed."""
        each = np.array([[np.nan if r.pd is None else r.pd for r in own] for own in self.replies])
        return each[:, 0] if each.shape[1] == 1 else expit(log_odds(each).mean(axis=1))

    @property
    def totals(self) -> dict[str, float]:
        """What these replies took when they were first asked for."""
        replies = [reply for own in self.replies for reply in own]
        labelled = [(r.label, r.pd) for r in replies if r.label is not None and r.pd is not None]
        return {
            "replies": len(replies),
            "failed": sum(reply.error is not None for reply in replies),
            "label_disagreements": sum(label != (value >= 0.5) for label, value in labelled),
            "prompt_tokens": sum(reply.prompt_tokens for reply in replies),
            "completion_tokens": sum(reply.completion_tokens for reply in replies),
            "seconds": sum(reply.seconds for reply in replies),
        }


class LLMScorer(Scorer):
    title = "LLM"
    needs_labels = False
    uses_llm = True
    explains = False

    @property
    def session(self) -> LLMSession:
        assert self.context.llm is not None
        return self.context.llm

    def _fit(self, X: pd.DataFrame, y: Outcomes) -> None:
        """Builds the prompt. Nothing is asked."""
        context = self.context
        self.prompt_ = build_prompt(
            context.prompt,
            self.session.settings.task,
            context.columns,
            X,
            y,
            meaning=context.meaning,
            guidance=context.guidance,
            seed=context.seed,
            groups=context.example_groups,
            find_hints=context.find_hints,
        )

    def questions(self, X: pd.DataFrame) -> list[Question]:
        """Applicant by applicant, and for each in every answer order."""
        mode, repeat = self.prompt_.mode, self.prompt_.settings.repeat
        answers = ANSWERS if mode == "likelihood" else None
        repeat = 0 if self.session.settings.abilities.repeats_exactly else repeat
        return [
            Question(messages, mode, answers, repeat=repeat) for own in self.prompt_.messages(X) for messages in own
        ]

    def answers(self, X: pd.DataFrame, stage: str = "Scoring with the LLM") -> Answers:
        replies, orders = self.session.ask(self.questions(X), stage), len(self.prompt_.openings)
        return Answers([replies[start : start + orders] for start in range(0, len(replies), orders)])

    def predict_pd(self, X: pd.DataFrame) -> Floats:
        return self.answers(X).pds

    def rationale_questions(self, X: pd.DataFrame, pds: Floats) -> list[Question]:
        """The calls whose replies hold the rationales. In JSON mode these are the scoring calls."""
        scoring = self.questions(X)[:: len(self.prompt_.openings)]
        if self.prompt_.mode == "json":
            return scoring
        requests = (rationale_request(q.messages, value) for q, value in zip(scoring, pds, strict=True))
        takes_lead = self.session.settings.abilities.continues_replies
        return [
            Question(messages, "text", lead=lead if takes_lead else "", repeat=scoring[0].repeat)
            for messages, lead in requests
        ]

    def _state(self) -> State:
        return {"prompt": self.prompt_.model_dump()}

    def _restore(self, state: State) -> None:
        self.prompt_ = Prompt(**state["prompt"])
