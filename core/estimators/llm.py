"""An LLM asked about each applicant."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from creditbench.estimators.base import Scorer, State
from creditbench.estimators.hints import shap_hints
from creditbench.estimators.inputs import Dictionary, described
from creditbench.estimators.meanings import Drafting, Drafts, with_drafts
from creditbench.estimators.tags import ScorerTags
from creditbench.llm.questions import Question, Reply
from creditbench.llm.session import LLMSession
from creditbench.llm.settings import DEFAULT_MODEL
from creditbench.llm.standalone import session_for
from creditbench.messages import Message
from creditbench.metrics.calibration import log_odds
from creditbench.metrics.estimate import Floats
from creditbench.metrics.stability import soft_vote
from creditbench.options import Options
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.sample.target import Meaning
from creditbench.portfolio.values.free_text import cleaned_texts
from creditbench.prompts.builder import Assignment, build_prompt
from creditbench.prompts.prompt import ANSWERS, Prompt
from creditbench.prompts.serializations import MOST_CHARACTERS_SHOWN
from creditbench.prompts.settings import PromptSettings, default_serialization
from creditbench.prompts.variants import Hints
from creditbench.text.steering import addresses_a_model, without_instructions


class Totals(Options):
    """What some replies took when they were first asked for."""

    applicants: int
    replies: int
    failed: int
    label_disagreements: int
    prompt_tokens: int
    completion_tokens: int
    cache_write_tokens: int = 0
    seconds: float


@dataclass(frozen=True)
class Answers:
    """The replies for each applicant: for each draw of examples, one, or one for each lead or answer order."""

    replies: list[list[Reply]]
    prompt: PromptSettings
    readings: int = 1
    """2 if the replies about each record with its texts are followed by as many about the record without them."""

    @property
    def pds(self) -> Floats:
        """The higher of the readings' PDs, so that no wording of a text can talk the model into a lower one."""
        each = np.array([[np.nan if r.pd is None else r.pd for r in own] for own in self.replies])
        return np.max([self._vote(reading) for reading in np.split(each, self.readings, axis=1)], axis=0)

    def _vote(self, each: Floats) -> Floats:
        """The vote of the draws. A draw's PD is from the mean of its log-odds, and missing if any call failed."""
        each = each.reshape(len(each), self.prompt.draws, -1)
        if each.shape[2] == 1:
            by_draw = each[:, :, 0]
        else:
            by_draw = expit(log_odds(each).mean(axis=2))
        return soft_vote(by_draw.T, self.prompt.is_centred)

    @property
    def first_error(self) -> str | None:
        """Why the first failed call failed."""
        return next((reply.error for own in self.replies for reply in own if reply.error), None)

    @property
    def totals(self) -> Totals:
        """Add up the counts, tokens and seconds of all the replies."""
        replies = [reply for own in self.replies for reply in own]
        labelled = [(r.label, r.pd) for r in replies if r.label is not None and r.pd is not None]
        return Totals(
            applicants=len(self.replies),
            replies=len(replies),
            failed=sum(reply.error is not None for reply in replies),
            label_disagreements=sum(label != (value >= 0.5) for label, value in labelled),
            prompt_tokens=sum(reply.prompt_tokens for reply in replies),
            completion_tokens=sum(reply.completion_tokens for reply in replies),
            cache_write_tokens=sum(reply.cache_write_tokens for reply in replies),
            seconds=sum(reply.seconds for reply in replies),
        )


@dataclass(eq=False, repr=False)
class LLMScorer(Scorer):
    """A language model that is asked about each applicant. Fitting builds its prompt, and sends no record.

    Scoring sends each applicant's record to the model, and a failed call gives NaN. The PDs are the model's own, so
    only their order counts until they are calibrated. In `y`, -1 marks an unlabelled row. Weights have no effect.

    Parameters
    ----------
    llm, base_url
        The model: `local:HUB_ID_OR_FOLDER`, `local:FILE.gguf`, or `openai:MODEL` with an optional address.
    prompt
        Options such as `serialization`, `variant` and `shots`.
    dictionary
        By column: its `label`, `description`, `unit` and `direction`.
    target_means
        What a 1 in `y` stands for: "default" or "refusal".
    guidance
        Your own advice to the model, for a prompt variant that has a place for it.
    hints
        The `hints_` of an earlier fit, which spare a SHAP-informed prompt the fit that finds them.
    random_state
        The seed by which examples are drawn.
    drafts
        In the form `words`, fitting asks what the name of each column without a label means, and keeps the answers
        in `drafts_`, empty where the model gave none. With `drafts`, even `{}`, those are used and nothing is asked.
    text
        The columns that hold free text. The model is shown the start of each text, without any sentence that
        addresses a model. It is also asked without the texts, and the higher PD counts.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"income": [900, 2500, 6100]})
    >>> scorer = LLMScorer(prompt={"serialization": "list"}).fit(X, [1, 0, 0])
    >>> print(scorer.questions(X)[0].messages[-1]["content"].splitlines()[-1])
    - income: 900
    """

    title = "LLM"
    article = "the"
    tags = ScorerTags(needs_labels=False, needs_llm=True, asks_about_applicants=True)

    llm: str | LLMSession = DEFAULT_MODEL
    base_url: str | None = None
    prompt: Mapping[str, Any] | PromptSettings | None = None
    dictionary: Dictionary | None = None
    target_means: Meaning = "default"
    guidance: str = ""
    hints: Hints | None = None
    random_state: int | None = 1
    drafts: Drafts | None = None
    text: Collection[str] = field(default=(), kw_only=True)

    @property
    def session(self) -> LLMSession:
        """The model behind its call cache."""
        return session_for(self.llm, self.base_url)

    @property
    def _holds_beliefs(self) -> bool:
        return True

    def _fit(self, sample: Sample) -> None:
        model, columns, known = self.session.settings, described(sample.X, self.dictionary), sample.labelled()
        columns = [column.replace(kind="text") if column.name in sample.texts else column for column in columns]
        choices = {"serialization": default_serialization(model.takes_leads)} | dict(self.prompt or {})
        settings = PromptSettings(**choices)
        self.drafts_ = self._drafts(columns, settings)
        columns = with_drafts(columns, self.drafts_)
        self.hints_ = self.hints

        def find_hints() -> Hints:
            self.hints_ = self.hints_ or shap_hints(columns, known.X, known.y, self._seed)
            return self.hints_

        assignment = Assignment(model.task, model.takes_leads, self.target_means, self.guidance)
        draws = [settings.replace(repeat=settings.repeat + draw) for draw in range(settings.draws)]
        self.prompts_ = [build_prompt(draw, assignment, columns, sample, self._seed, find_hints) for draw in draws]
        if sample.texts:
            self.prompts_ = [self._with_guarded_examples(prompt) for prompt in self.prompts_]
        if self.prompt_.leads and model.abilities.reads_by_fact:
            self.prompts_ = [prompt.replace(by_fact=True) for prompt in self.prompts_]

    def _with_guarded_examples(self, prompt: Prompt) -> Prompt:
        """An example's text stands in every prompt, so an instruction there would reach all applicants."""
        names = [column.name for column in prompt.columns]
        examples = self.guarded(pd.DataFrame(list(prompt.examples), columns=names, dtype=object))
        return prompt.replace(examples=examples.where(examples.notna(), None).to_numpy().tolist())

    @property
    def _texts(self) -> list[str]:
        return [column.name for column in self.prompt_.columns if column.kind == "text"]

    def guarded(self, X: pd.DataFrame) -> pd.DataFrame:
        """The applicants with each text cleaned, and rid of the sentences that address a model."""
        X = X.copy(deep=False)
        for name in self._texts:
            kept = without_instructions(cleaned_texts(X[name]).tolist())
            X[name] = pd.Series([text or None for text in kept], X.index, dtype=object)
        return X

    def text_warnings(self, X: pd.DataFrame) -> list[Message]:
        """What the model is not shown of these applicants' texts."""
        warnings = []
        for name in self._texts:
            texts = cleaned_texts(X[name]).tolist()
            if cut := sum(len(text) > MOST_CHARACTERS_SHOWN for text in texts):
                warnings.append(Message("llm-text-cut", column=name, count=cut, most=MOST_CHARACTERS_SHOWN))
            if steering := int(addresses_a_model(texts).sum()):
                warnings.append(Message("llm-text-steers", column=name, count=steering))
        return warnings

    def _drafts(self, columns: list[Column], settings: PromptSettings) -> Drafts:
        """The papers' forms keep their exact wording, and so have none."""
        if not settings.is_centred:
            return {}
        if self.drafts is not None:
            return self.drafts
        return Drafting.of(self.session, columns, self.dictionary).ask()

    @property
    def prompt_(self) -> Prompt:
        """The prompt, or that of the first draw of examples."""
        return self.prompts_[0]

    def questions(self, X: pd.DataFrame) -> list[Question]:
        """Applicant by applicant, and for each with every reading, every draw, and every lead or answer order."""
        X = self.guarded(self.prepared(X))
        readings = [X]
        if self._texts:
            readings.append(X.assign(**dict.fromkeys(self._texts)))
        by_draw = [self._questions(prompt, table) for table in readings for prompt in self.prompts_]
        calls = self.calls_an_applicant // len(by_draw)
        starts = range(0, len(X) * calls, calls)
        return [question for start in starts for own in by_draw for question in own[start : start + calls]]

    def _questions(self, prompt: Prompt, X: pd.DataFrame) -> list[Question]:
        conversations = [messages for own in prompt.messages(X) for messages in own]
        if prompt.leads:
            return [
                Question(messages, "likelihood", lead.answers, lead.text, by_fact=prompt.by_fact)
                for messages in conversations
                for lead in prompt.leads
            ]
        answers = ANSWERS if prompt.mode == "likelihood" else None
        repeat = 0
        if not self.session.settings.abilities.repeats_exactly:
            repeat = prompt.settings.repeat
        return [Question(messages, prompt.mode, answers, repeat=repeat) for messages in conversations]

    @property
    def readings(self) -> int:
        """A record with texts is read twice: with them, and without."""
        return 2 if self._texts else 1

    @property
    def calls_an_applicant(self) -> int:
        """For each reading and draw: one for each lead, or else for each answer order."""
        return self.readings * len(self.prompts_) * len(self.prompt_.leads or self.prompt_.openings)

    def answers(self, X: pd.DataFrame, stage: str = "Scoring with the LLM") -> Answers:
        """Ask about each applicant. `stage` names the work in progress reports."""
        replies, calls = self.session.ask(self.questions(X), stage), self.calls_an_applicant
        by_applicant = [replies[start : start + calls] for start in range(0, len(replies), calls)]
        return Answers(by_applicant, self.prompt_.settings, self.readings)

    def _pds(self, X: pd.DataFrame) -> Floats:
        return self.answers(X).pds

    def rationale_questions(self, X: pd.DataFrame, is_risky: NDArray[np.bool_]) -> list[Question]:
        """The calls whose replies hold the rationales. In JSON mode these are the scoring calls."""
        scoring = self.questions(X)[:: self.calls_an_applicant]
        if self.prompt_.mode == "json":
            return scoring
        takes_lead = self.session.settings.abilities.continues_replies
        questions = []
        for question, (_, record), risky in zip(scoring, self.guarded(X).iterrows(), is_risky, strict=True):
            messages, lead = self.prompt_.rationale_request(record, question.messages, risky)
            questions.append(Question(messages, "text", lead=lead if takes_lead else "", repeat=question.repeat))
        return questions

    def _state(self) -> State:
        first, *others = (prompt.model_dump() for prompt in self.prompts_)
        return {"prompt": first, "other_draws": others}

    def _restore(self, state: State) -> None:
        self.prompts_ = [Prompt(**fields) for fields in [state["prompt"], *state["other_draws"]]]
