"""An LLM asked about each applicant."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from creditbench.estimators.base import Scorer, State
from creditbench.llm.questions import Question, Reply
from creditbench.llm.session import LLMSession
from creditbench.metrics.calibration import log_odds
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.sample.target import Outcomes
from creditbench.prompts.builder import build_prompt
from creditbench.prompts.prompt import ANSWERS, Prompt


@dataclass(frozen=True)
class Answers:
    """The replies for each applicant: one, or one for each lead or answer order."""

    replies: list[list[Reply]]

    @property
    def pds(self) -> Floats:
        """The mean of each applicant's log-odds; missing if any call failed."""
        each = np.array([[np.nan if r.pd is None else r.pd for r in own] for own in self.replies])
        return each[:, 0] if each.shape[1] == 1 else expit(log_odds(each).mean(axis=1))

    @property
    def first_error(self) -> str | None:
        return next((reply.error for own in self.replies for reply in own if reply.error), None)

    @property
    def totals(self) -> dict[str, float]:
        """What these replies took when they were first asked for."""
        replies = [reply for own in self.replies for reply in own]
        labelled = [(r.label, r.pd) for r in replies if r.label is not None and r.pd is not None]
        return {
            "applicants": len(self.replies),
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
            takes_leads=self.session.settings.takes_leads,
            meaning=context.meaning,
            guidance=context.guidance,
            seed=context.seed,
            groups=context.example_groups,
            find_hints=context.find_hints,
        )

    def questions(self, X: pd.DataFrame) -> list[Question]:
        """Applicant by applicant, and for each with every lead or in every answer order."""
        prompt = self.prompt_
        conversations = [messages for own in prompt.messages(X) for messages in own]
        if prompt.leads:
            return [
                Question(messages, "likelihood", lead.answers, lead.text)
                for messages in conversations
                for lead in prompt.leads
            ]
        answers = ANSWERS if prompt.mode == "likelihood" else None
        repeat = 0 if self.session.settings.abilities.repeats_exactly else prompt.settings.repeat
        return [Question(messages, prompt.mode, answers, repeat=repeat) for messages in conversations]

    @property
    def calls_an_applicant(self) -> int:
        return len(self.prompt_.leads or self.prompt_.openings)

    def answers(self, X: pd.DataFrame, stage: str = "Scoring with the LLM") -> Answers:
        """Ask about each applicant. `stage` names the work in progress reports."""
        replies, calls = self.session.ask(self.questions(X), stage), self.calls_an_applicant
        return Answers([replies[start : start + calls] for start in range(0, len(replies), calls)])

    def predict_pd(self, X: pd.DataFrame) -> Floats:
        return self.answers(X).pds

    def rationale_questions(self, X: pd.DataFrame, is_risky: NDArray[np.bool_]) -> list[Question]:
        """The calls whose replies hold the rationales. In JSON mode these are the scoring calls."""
        scoring = self.questions(X)[:: self.calls_an_applicant]
        if self.prompt_.mode == "json":
            return scoring
        takes_lead = self.session.settings.abilities.continues_replies
        questions = []
        for question, (_, record), risky in zip(scoring, X.iterrows(), is_risky, strict=True):
            messages, lead = self.prompt_.rationale_request(record, question.messages, risky)
            questions.append(Question(messages, "text", lead=lead if takes_lead else "", repeat=question.repeat))
        return questions

    def _state(self) -> State:
        return {"prompt": self.prompt_.model_dump()}

    def _restore(self, state: State) -> None:
        self.prompt_ = Prompt(**state["prompt"])
