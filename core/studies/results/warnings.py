"""What qualifies a study's figures."""

from creditbench.estimators.registry import tags_of
from creditbench.messages import Message, paragraph
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.audit.texts.findings import TEXT_CAUTIONS
from creditbench.portfolio.portfolio import Schema
from creditbench.portfolio.sample.warnings import split_warnings
from creditbench.store.records import RunRecord
from creditbench.studies.heritage import inheritance_notes
from creditbench.studies.refused.comparison import Comparison
from creditbench.studies.results.cards import bins_warnings
from creditbench.studies.results.guesses import draft_warnings, guess_warnings
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.wording import in_sentence, title
from creditbench.studies.study import StoredStudy
from creditbench.studies.text_sources import text_sources

_FEW_BAD_LOANS = 10


def failure_warnings(record: RunRecord) -> list[Message]:
    """For any kind of study: the calls that failed at the latest attempt."""
    usage = record.usage
    if not usage.get("failed"):
        return []
    cause = next(iter(usage.get("errors", {})), "see the call log")
    return [Message("calls-failed", failed=usage["failed"], cause=cause)]


def sampling_notes(study: StoredStudy) -> list[Message]:
    """For any kind of study: says so if its LLM gets only some of the test rows."""
    loans, wanted = study.loans, study.settings.llm_rows
    if not study.settings.asks_about_applicants or wanted is None or wanted >= len(loans.test):
        return []
    rows = study.llm_rows.rows
    if loans.schema.target is None:
        return [Message("llm-some-rows", n=len(rows), total=len(loans.test))]
    return [Message("llm-sampled", n=len(rows), total=len(loans.test), bad=int(loans.outcomes(rows).sum()))]


def run_warnings(study: StoredStudy, scores: Scores) -> list[Message]:
    """All the warnings of a run or an evaluation."""
    scorers_by_note: dict[str, list[str]] = {}
    for name in study.model_names:
        for note in study.scored(name).warnings:
            scorers_by_note.setdefault(note.removesuffix("."), []).append(title(name))
    warnings = [Message("about-scorers", scorers=scorers, note=note) for note, scorers in scorers_by_note.items()]
    warnings += split_warnings(study.loans)
    if refused := Comparison.of(study):
        warnings += refused.warnings
    warnings += bins_warnings(study) + guess_warnings(study) + draft_warnings(study) + inheritance_notes(study.settings)
    if scores.is_labelled and (bad := int(scores.outcomes.sum())) < _FEW_BAD_LOANS:
        sentences = [Message("few-bad-test-rows", bad=bad)]
        if study.model_names:
            sentences.append(Message("try-cross-validation"))
        warnings.append(paragraph(sentences))
    if study.has_llm_scores:
        warnings += _llm_warnings(study, scores)
    if study.record.kind == "evaluation":
        for name, summary in scores.summaries.items():
            if summary.figures["auc"].below(0.5):
                warnings.append(Message("ranks-backwards", column=name))
    return warnings


def _llm_warnings(study: StoredStudy, scores: Scores) -> list[Message]:
    warnings, totals = sampling_notes(study), study.llm_record().totals
    if pending := study.llm_record().pending:
        warnings.append(Message("llm-pending", pending=pending, n=len(study.llm_rows)))
    if study.settings.prompt.is_centred and study.default_rate is None:
        warnings.append(Message("llm-raw"))
    if totals.label_disagreements:
        warnings.append(Message("llm-label-disagrees", replies=totals.label_disagreements))
    area = scores.summaries[study.llm_name].figures["auc"]
    if area.value is not None and not area.above(0.5):
        at_chance = Message("scorer-at-chance", scorer=in_sentence(study.llm_name), auc=area)
        warnings.append(paragraph([at_chance, Message("stronger-model")]))
    return warnings


def scorer_cautions(study: StoredStudy, scorer: str) -> list[Message]:
    """What anyone who lends by a scorer must know: if it is unvalidated, ranks by chance or rests on guesses."""
    area = study.test_labels.auc(study.scored(scorer).test)
    cautions = []
    if study.loans.schema.target is None:
        cautions.append(Message("not-validated"))
    elif not area.above(0.5):
        cautions.append(Message("scorer-at-chance", scorer=in_sentence(scorer), auc=area))
    if tags_of(scorer).starts_from_beliefs:
        cautions += guess_warnings(study)
    if tags_of(scorer).asks_about_applicants:
        cautions += draft_warnings(study)
    if refused := Comparison.of(study):
        cautions += refused.cautions(scorer)
    return cautions + _text_cautions(study, scorer)


def _text_cautions(study: StoredStudy, scorer: str) -> list[Message]:
    """What the audit found in the texts that the scorer reads."""
    findings = [finding for finding in study.loans.schema.findings if finding.code in TEXT_CAUTIONS]
    read = text_sources(study, scorer) if findings else []
    return [Message("paragraph", sentences=[finding.message]) for finding in findings if finding.column in read]


def audit_messages(schema: Schema, dropped: list[str]) -> list[str]:
    """The book's findings, less any warning that a dropped column is scored."""
    messages = []
    for finding in schema.findings:
        if finding.code == "unchecked-names" and dropped:
            if scored := [name for name in finding.params.get("columns", []) if name not in dropped]:
                messages.append(str(Message("unchecked-names", columns=scored)))
        elif finding.column not in dropped or not _is_against_scoring(finding):
            messages.append(finding.message)
    return messages


def _is_against_scoring(finding: Finding) -> bool:
    return any(remedy.get("role", "feature") != "feature" for remedy in finding.remedies.values())
