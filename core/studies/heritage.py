"""A run's saved policies, and how it hands them on to a later run, directly or in a bins file."""

from creditbench.binning.plan import BinPlan, BinsFile
from creditbench.lending.carried import CarriedPolicy
from creditbench.lending.policy import Policy
from creditbench.messages import Message
from creditbench.portfolio.expressions.scope import Scope
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.settings import RunSettings, StudySettings
from creditbench.studies.study import Settings, StoredStudy


def saved_policy(study: StoredStudy, scorer: str) -> Policy:
    """Return the policy that the analyst has saved for a scorer, or else one with no cut-off."""
    policy = Policy(**study.store.lending.policy(study.id, scorer) or {})
    return policy.replace(rules=[rule.afresh(rule_scope(study.loans)) for rule in policy.rules])


def rule_scope(loans: SplitPortfolio) -> Scope:
    """Return the columns that a rule for these loans may read."""
    return Scope.of(loans.schema.columns, loans.portfolio.table)


def for_a_child(study: StoredStudy[Settings]) -> Settings:
    """The study's settings, with the policies that its scorers have now. Every child run starts from these."""
    if not isinstance(study.settings, RunSettings):
        return study.settings
    return study.settings.replace(policies=_present_policies(study))


def bins_file(study: StoredStudy, scorer: str, plan: BinPlan) -> str:
    """The plan with the card's policy, as `run --bins` takes them."""
    carried = _present_policies(study).get(scorer)
    return BinsFile(**dict(plan), policy=carried and carried.model_dump()).as_json()


def inherited(loans: SplitPortfolio, settings: StudySettings) -> dict[str, Policy]:
    """By scorer, the policies that a new study starts with. Raises if its loans do not suit one."""
    return {scorer: carried.policy(rule_scope(loans)) for scorer, carried in _carried(settings).items()}


def inheritance_notes(settings: StudySettings) -> list[Message]:
    """A note for each policy that a study starts with."""
    notes = []
    for scorer, carried in _carried(settings).items():
        cutoff = carried.settings.cutoff
        held = Message("without-cutoff") if cutoff is None else Message("with-cutoff", cutoff=cutoff)
        whose = {"scorer": in_sentence(scorer), "run": carried.run}
        notes.append(Message("policy-carried", cutoff=held, rules=len(carried.rules), **whose))
    return notes


def _carried(settings: StudySettings) -> dict[str, CarriedPolicy]:
    if not isinstance(settings, RunSettings):
        return {}
    return {scorer: carried for scorer, carried in settings.policies.items() if scorer in settings.fitted_scorers}


def _present_policies(study: StoredStudy) -> dict[str, CarriedPolicy]:
    saved = study.store.lending.policies(study.id)
    return {scorer: CarriedPolicy.of(study.id, Policy(**fields)) for scorer, fields in saved.items()}
