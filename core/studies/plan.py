"""What a study would send, where, and at what cost, before it sends anything."""

from dataclasses import dataclass, replace
from statistics import median
from typing import cast

from creditbench.errors import InputError, StoppedError
from creditbench.llm.questions import Messages, Question, TokenCounting
from creditbench.llm.session import LLMSession
from creditbench.llm.settings import LLMSettings
from creditbench.llm.tokens import USUAL_REPLY_TOKENS, estimated_tokens, unshared_tokens
from creditbench.messages import Message, counted, duration, with_and
from creditbench.prompts.prompt import Lead
from creditbench.prompts.serializations import MOST_CHARACTERS_SHOWN
from creditbench.studies.answers import answering_tasks, as_if_answered
from creditbench.studies.drafts import pending_draft_warnings
from creditbench.studies.fitting import fit_llm
from creditbench.studies.kinds.registry import KINDS
from creditbench.studies.models import stored_llm
from creditbench.studies.run_tasks import text_swaps
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.text.steering import only_counting_calls

# Rough paces, for a model that has not been timed on this machine yet.
_LOCAL_SECONDS_A_TOKEN, _ENDPOINT_SECONDS = 0.025, 1.5


@dataclass
class Plan:
    """An estimate of the calls still to make. The cost is in US dollars, and None without prices."""

    calls: int = 0
    cached: int = 0
    tokens: int = 0
    seconds: float = 0.0
    cost: float | None = 0.0
    download: str | None = None

    def __str__(self) -> str:
        cost = "no cost"
        if self.cost is None:
            cost = "cost unknown without prices"
        elif self.cost:
            cost = f"about ${self.cost:.2f}"
        download = ""
        if self.download:
            download = f" {self.download} is downloaded first."
        return (
            f"{counted(self.calls, 'LLM call')} ({self.cached:,} more stored already), about {self.tokens:,} tokens, "
            f"roughly {duration(self.seconds)}, {cost}.{download}"
        )


def plan(study: PlannedStudy) -> Plan:
    """The estimate for the tasks that are still to do."""
    total = Plan()
    asked_of: dict[LLMSettings, list[Question]] = {}
    with only_counting_calls():
        for task in [*answering_tasks(study), *KINDS[study.settings.kind].tasks(as_if_answered(study))]:
            if task.llm:
                asked_of.setdefault(task.llm, []).extend(task.questions())
    for llm, asked in asked_of.items():
        fresh = {repr(question): question for question in asked}
        unasked = list(fresh.values())
        if download := study.session(llm).runtime.pending_download():
            total.download = download
        else:
            # Nothing goes to another machine before the user has seen this plan.
            stored = study.session(llm).stored(unasked, may_connect=not llm.is_remote)
            unasked = [question for question, reply in zip(unasked, stored, strict=True) if not reply]
        tokens = sum(map(estimated_tokens, unasked))
        cost = llm.cost(tokens, sum(USUAL_REPLY_TOKENS[question.task] for question in unasked))
        total.calls += len(unasked)
        total.cached += len(fresh) - len(unasked)
        total.tokens += tokens
        total.cost = None if cost is None or total.cost is None else total.cost + cost
        timed = study.store.calls(None).latest(llm.model, llm.task)
        total.seconds += _seconds(study.session(llm), timed, unasked)
    return total


def _seconds(session: LLMSession, timed: list[tuple[Question, float]], unasked: list[Question]) -> float:
    """At the pace of the model's latest calls, which are `timed`, if it has any."""
    llm = session.settings
    if llm.abilities.shares_prefixes:
        return unshared_tokens(unasked) * _seconds_a_token(timed)
    if timed:
        usual = median(seconds for _, seconds in timed)
    else:
        usual = _ENDPOINT_SECONDS
    return len(unasked) * usual / session.runtime.calls_at_once(may_connect=not llm.is_remote)


def _seconds_a_token(timed: list[tuple[Question, float]]) -> float:
    if not timed:
        return _LOCAL_SECONDS_A_TOKEN
    # Once its facts have been read, a question that is read by fact costs one token.
    if by_fact := [seconds for question, seconds in timed if question.by_fact]:
        return median(by_fact)
    return sum(seconds for _, seconds in timed) / unshared_tokens([question for question, _ in timed])


def scoring_disclosure(study: StoredStudy, applicants: int, with_reasons: bool) -> str:
    """The calls that scoring so many applicants with the LLM may take, and where they go."""
    orders = stored_llm(study).calls_an_applicant
    extra = f", and up to {len(study.loans.schema.features) * orders} more for each applicant who is owed reasons"
    return f"Up to {counted(applicants * orders, 'LLM call')}{extra if with_reasons else ''}. {disclosure(study)}"


def disclosure(study: PlannedStudy) -> str:
    """Say which data the study would send, and to whom."""
    sentences = []
    if _asks_about_texts(study) and study.settings.llm.destination:
        texts = list(dict.fromkeys(question.column for question in study.loans.schema.questions.values()))
        sentences.append(str(Message("texts-sent", where=study.session().place(), columns=texts)))
    if study.settings.models or not sentences:
        sentences.append(_for_the_scorers(study))
    return " ".join(sentences)


def _asks_about_texts(study: PlannedStudy) -> bool:
    """Even once the answers are stored, a run asks again about some texts with their gendered words swapped."""
    if study.awaits_answers:
        return True
    if not isinstance(study.settings, RunSettings) or not any(column.question for column in study.described_columns):
        return False
    return bool(text_swaps.tasks(cast(PlannedStudy[RunSettings], study)))


def _for_the_scorers(study: PlannedStudy) -> str:
    if study.asked_llms and not study.settings.models and not _asks_about_texts(study):
        return "The answers about the texts are stored, so nothing more is sent."
    endpoints = dict.fromkeys(study.session(llm).place() for llm in study.settings.models if llm.destination)
    if not endpoints:
        return "The model runs on this machine. No applicant's data leaves it."
    where = with_and(endpoints)
    listed = ", ".join(study.columns)
    if isinstance(study.settings, RunSettings) and study.settings.sensitivity:
        listed += f", and in the sensitivity study {', '.join(study.settings.sensitivity)}"
    other = "Nothing else of an applicant" if _asks_about_texts(study) else "No applicant's record"
    if not study.settings.asks_about_applicants:
        return f"Sent to {where}: the names, labels and common categories of {listed}. {other} is sent."
    sent = (
        f"Sent to {where}: each scored applicant's {listed}; also any examples with their outcomes, and any guidance "
        "or hints. No other column is sent."
    )
    if texts := [name for name in study.loans.schema.text_features if name in study.columns]:
        sent += f" {Message('free-text-sent', names=texts, most=MOST_CHARACTERS_SHOWN)}"
    return sent


@dataclass(frozen=True)
class Preview:
    """One applicant's prompt, its tokens, and the most that the model takes if that is known."""

    row: int
    messages: Messages
    tokens: int
    is_exact: bool
    limit: int | None
    leads: tuple[Lead, ...]
    warnings: list[Message]


def preview(study: PlannedStudy, position: int, count_exactly: bool = False) -> Preview:
    """The messages for a test row, exactly as they would be sent, unless a warning says that drafts are to come."""
    test, llm = study.loans.test, study.settings.llm
    if not 0 <= position < len(test):
        raise InputError(f"There is no test row {position}: they run from 0 to {len(test) - 1}.")
    scorer = fit_llm(study)
    question = scorer.questions(study.loans.features(test[[position]]))[0]
    estimate = Preview(
        int(test[position]),
        question.messages,
        estimated_tokens(question),
        False,
        llm.context_tokens,
        scorer.prompt_.leads,
        pending_draft_warnings(study),
    )
    if not (count_exactly and llm.abilities.counts_tokens) or study.session().runtime.pending_download():
        return estimate
    try:
        (tokens,), limit = cast(TokenCounting, study.session().runtime).count_tokens([question])
    except StoppedError:
        return estimate
    return replace(estimate, tokens=tokens, is_exact=True, limit=limit)
