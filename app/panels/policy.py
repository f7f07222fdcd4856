"""The lending cut-off, the lender's rules, and the wording of reasons."""

import pandas as pd
import streamlit as st

from creditbench.app.charts import lending
from creditbench.app.panels import refused
from creditbench.app.panels.offers import frozen_terms, offers
from creditbench.app.widgets import forms, runs, state, tables, text
from creditbench.app.widgets.cutoff_form import cutoff_form
from creditbench.app.widgets.drafts import TableDraft, discard_button
from creditbench.app.widgets.expressions import named_expressions
from creditbench.lending import strategy
from creditbench.lending.cutoff_points import both_ways, in_points
from creditbench.lending.policy import Policy
from creditbench.lending.policy_change import PolicyChange
from creditbench.lending.reasons import wording_table
from creditbench.lending.rules import rule_table
from creditbench.messages import paragraph
from creditbench.studies.kinds.evaluation import score_column
from creditbench.studies.results.wording import title
from creditbench.workbench import cutoffs, policies
from creditbench.workbench.cutoffs import Trial
from creditbench.workbench.model import Model

_RULE_FORMS = {
    "decline": ("Knock-out rules", {"Reason for the applicant": "Under age", "Decline when": "age < 18"}),
    "refer": ("Referral rules", {"Reason for the officer": "Large loan", "Refer when": "amount > 20000"}),
}


def policy(model: Model) -> None:
    """A run's scorer can have its policy changed. A frozen version's can only be read."""
    if model.version:
        _frozen(model)
        return
    verdict = st.container()
    with text.card("Lending cut-off"):
        proposed = cutoff_form(model)
    if model.study.loans.schema.target:
        trial = state.of_model(Trial.of, model, proposed)
        with verdict:
            points = in_points(model.credit_model, proposed)
            text.finding(paragraph([strategy.policy_verdict(proposed, trial.outcome), *points]))
            text.warn(*trial.cautions)
        _evidence(model, proposed, trial)
    else:
        with verdict:
            text.finding(
                "Without outcomes, a cut-off can be set but its effect cannot be measured.",
                paragraph(strategy.referred_range(proposed) or model.unchosen_cutoff()),
            )
    with st.expander("Offers: rates, limits and expected loss", expanded=model.policy.makes_offers):
        offers(model)
    with text.card("Rules", "A rule can only make a decision stricter. If a blank leaves one open, a person decides."):
        _rules(model)
    with st.expander("Reason codes and their wording"):
        _wordings(model)


def _frozen(model: Model) -> None:
    frozen = model.policy
    origin = model.unchosen_cutoff() or [strategy.how_it_was_chosen(frozen)]
    grounds = paragraph([*origin, *strategy.referred_range(frozen)])
    cutoff = both_ways(model.credit_model, frozen)
    text.finding(f"{model.name} approves below a PD of {cutoff}. It is frozen, and cannot be changed.", grounds)
    if frozen.makes_offers:
        frozen_terms(frozen)
    if frozen.rules:
        tables.figures(rule_table(frozen.rules), "rules")
    tables.figures(wording_table(model.credit_model, frozen), "reason-codes")


def _evidence(model: Model, proposed: Policy, trial: Trial) -> None:
    if len(trial.strategy):
        with text.card("Other cut-offs", "On held-out training rows."):
            text.aside(strategy.profit_assumptions(proposed))
            tables.chart(lending.strategy(trial.strategy, proposed.cutoff), trial.strategy, "strategy")
    elif model.tags.asks_about_applicants:
        text.note("To choose the LLM's cut-off by a goal, it must score some training rows.")
        runs.extend_button(model.study, "Score training rows", model.study.settings.replace(score_training=True))
    if proposed.cutoff is None:
        return
    refused.other_assumptions(model, proposed)
    with text.card("On the test rows"):
        tables.figures(pd.DataFrame([trial.outcome]), "cutoff-outcome")
        if len(trial.groups):
            tables.figures(trial.groups, "cutoff-groups")
    text.folded("Who is swapped in and out, against a rival that approves as many", "swaps", _swaps, model, trial)


def _swaps(model: Model, trial: Trial) -> None:
    study = model.study
    scorers = {f"Scorer: {title(name)}": name for name in study.model_names if name != model.scorer}
    columns = {f"Column: {name}": name for name in forms.number_columns(study.loans.portfolio)}
    left, right = st.columns([2, 1], vertical_alignment="bottom")
    if not (rival := left.selectbox("Against", [*scorers, *columns], 0 if scorers else None)):
        return
    if rival in scorers:
        result = study.scored(scorers[rival])
        theirs, drawn = result.test, result.drawn
    else:
        scores = score_column(study.loans.portfolio, columns[rival], right.checkbox("Higher is safer", True))
        theirs, drawn = scores[study.loans.test], None
    sets, table = cutoffs.swaps(model, trial.tested, theirs, drawn)
    tables.figures(table, None)
    tables.download(sets.rename_axis("row").reset_index(), "swap-sets", "Each applicant's set")


def _rules(model: Model) -> None:
    text.warn(*policies.rule_warnings(model, model.policy))
    for action, (heading, examples) in _RULE_FORMS.items():
        st.caption(heading)
        stored = {rule.reason: rule.expression for rule in model.policy.rules if rule.action == action}
        wanted = named_expressions(stored, examples, f"Add the rule to {action}", f"{model.run} {model.scorer}")
        if wanted != stored:
            with text.errors_shown_here():
                policies.adopt_policy(model, PolicyChange.model_validate({f"{action}_when": wanted}))
                st.rerun()
    if model.policy.rules:
        st.caption("What each rule catches among the training rows")
        counts = policies.rule_counts(model.study.loans, model.policy)
        tables.figures(counts.drop(columns="expression"), "rule-counts")


def _wordings(model: Model) -> None:
    text.aside("Write them in any language. {value} stands for the applicant's value. An empty cell takes the default.")
    draft = TableDraft.of(f"wording {model.run} {model.scorer}")
    edited = draft.editor(wording_table(model.credit_model, model.policy), disabled=["column"], height="content")
    with st.container(horizontal=True):
        is_to_be_saved = st.button("Save the wording")
        discard_button(draft)
    if is_to_be_saved:
        model.save_policy(model.policy.replace(reasons=edited.set_index("column").to_dict("index")))
        draft.discard()
        st.rerun()
