"""Which model and prompt gave a run's LLM scores, and how the model read that prompt."""

from creditbench.messages import Message, paragraph
from creditbench.prompts.settings import PromptSettings
from creditbench.studies.fitting import current_llm
from creditbench.studies.results.answers import answered_by
from creditbench.studies.study import StoredStudy


def llm_setup(study: StoredStudy) -> Message | None:
    """Describe the model and the prompt behind a run's LLM scores. None if it has no such scores."""
    if not study.has_llm_scores:
        return None
    prompt = current_llm(study).prompt_
    setup = _model_and_prompt(study.settings.llm.shown_name, prompt.settings)
    if prompt.by_fact:
        return paragraph([setup, Message("llm-read-by-fact")])
    return paragraph([setup, Message("llm-read-whole")])


def language_model(study: StoredStudy) -> Message | None:
    """As `llm_setup`, but also before the LLM has scored, and where only a card asks it. None if nothing does."""
    if study.llm_name in study.settings.scorers:
        return llm_setup(study) or _model_and_prompt(study.settings.llm.shown_name, study.settings.prompt)
    if answerer := answered_by(study):
        return answerer
    if study.settings.models:
        return Message("llm-for-cards", model=study.settings.llm.shown_name)
    return None


def _model_and_prompt(model: str, prompt: PromptSettings) -> Message:
    return Message("llm-setup", model=model, variant=prompt.variant, form=prompt.serialization, shots=prompt.shots)
