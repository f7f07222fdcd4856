"""What a study's LLM takes raw column names to mean. It is asked once, so all of the study's prompts read alike."""

from functools import partial

from creditbench.estimators.meanings import DRAFTING, Drafting, Drafts
from creditbench.llm.settings import LLMSettings
from creditbench.messages import Message
from creditbench.prompts.settings import PromptSettings
from creditbench.studies.payloads import DraftedMeanings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.studies.tasks import Task


def drafting_tasks(study: PlannedStudy, llm: LLMSettings, prompt: PromptSettings, has_scores: bool) -> list[Task]:
    """The task that must precede that model's scoring with that prompt, if there is one.

    A study that `has_scores` from such a prompt goes on with the labels that gave them.
    """
    if not prompt.is_centred or has_scores or _key(llm) in study.results:
        return []
    drafting = _drafting(study, llm)
    if not drafting.names:
        return []
    return [Task(DRAFTING, partial(_draft, llm=llm), llm, drafting.questions)]


def drafts_for(study: PlannedStudy, llm: LLMSettings, prompt: PromptSettings) -> Drafts:
    """The drafts that the prompt is built with. Nothing is asked: a study that is only planned goes by the cache."""
    if not prompt.is_centred:
        return {}
    if isinstance(study, StoredStudy):
        return stored_drafts(study, llm)
    return _drafting(study, llm).cached()


def stored_drafts(study: StoredStudy, llm: LLMSettings | None = None) -> Drafts:
    """The drafts that the study has from its model, or from the given one. Empty if it has asked for none."""
    stored = study.read(_key(llm or study.settings.llm), DraftedMeanings)
    return stored.drafts if stored else {}


def pending_draft_warnings(study: PlannedStudy) -> list[Message]:
    """For a preview of the prompt: the names whose meanings a run has yet to ask for."""
    llm, prompt = study.settings.llm, study.settings.prompt
    if not prompt.is_centred:
        return []
    known = drafts_for(study, llm, prompt)
    if pending := [name for name in _drafting(study, llm).names if name not in known]:
        return [Message("names-to-draft", columns=pending)]
    return []


def _key(llm: LLMSettings) -> str:
    return f"drafts/{llm.model}"


def _drafting(study: PlannedStudy, llm: LLMSettings) -> Drafting:
    dictionary = {column.name: column for column in study.loans.schema.columns}
    return Drafting.of(study.session(llm), study.described_columns, dictionary)


def _draft(study: StoredStudy, llm: LLMSettings) -> None:
    study.save(_key(llm), DraftedMeanings(drafts=_drafting(study, llm).ask()))
