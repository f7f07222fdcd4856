"""The lending cut-off, the lender's rules, and the wording of reasons."""

import pandas as pd
import streamlit as st

from creditbench.app.charts import lending
from creditbench.app.widgets import runs, state, tables, text
from creditbench.app.widgets.cutoff_form import cutoff_form, number_columns
from creditbench.app.widgets.drafts import TableDraft, discard_button
from creditbench.app.widgets.expressions import named_expressions
from creditbench.lending import strategy
from creditbench.lending.policy import Policy
from creditbench.lending.reasons import wording_table
from creditbench.lending.rules import rule_table
from creditbench.messages import paragraph
from creditbench.studies.kinds.evaluation import score_column
from creditbench.studies.results.wording import title
from creditbench.workbench import cutoffs, policies
from creditbench.workbench.cutoffs import Trial
from creditbench.workbench.desk import Desk
from creditbench.workbench.lender import Lender
from creditbench.workbench.rule_counts import rule_counts

_RULE_FORMS = {
    "decline": ("Knock-out rules", {"Reason for the applicant": "Under age", "Decline when": "age < 18"}),
    "refer": ("Referral rules", {"Reason for the officer": "Large loan", "Refer when": "amount > 20000"}),
}


def policy(lender: Lender) -> None:
    """A run's scorer can have its policy changed. A frozen version's can only be read."""
    if not isinstance(lender, Desk):
        _frozen(lender)
        return
    verdict = st.container()
    with text.card("Lending cut-off"):
        proposed = cutoff_form(lender)
    if lender.study.loans.schema.target:
        trial = state.of_desk(Trial.of, lender, proposed)
        with verdict:
            text.finding(strategy.policy_verdict(proposed, trial.outcome))
            text.warn(*trial.cautions)
        _evidence(lender, proposed, trial)
    else:
        with verdict:
            text.finding(
                "Without outcomes, a cut-off can be set but its effect cannot be measured.",
                paragraph(strategy.referred_range(proposed) or lender.unchosen_cutoff()),
            )
    with text.card("Rules", "A rule can only make a decision stricter. If a blank leaves one open, a person decides."):
        _rules(lender)
    with st.expander("Reason codes and their wording"):
        _wordings(lender)


def _frozen(lender: Lender) -> None:
    frozen = lender.policy
    origin = lender.unchosen_cutoff() or [strategy.how_it_was_chosen(frozen)]
    grounds = paragraph([*origin, *strategy.referred_range(frozen)])
    text.finding(
        f"{lender.name} approves below a PD of {frozen.cutoff:.1%}. It is frozen, and cannot be changed.", grounds
    )
    if frozen.rules:
        tables.figures(rule_table(frozen.rules), "rules")
    tables.figures(wording_table(lender.model, frozen), "reason-codes")


def _evidence(desk: Desk, proposed: Policy, trial: Trial) -> None:
    if len(trial.strategy):
        with text.card("Other cut-offs", "On held-out training rows."):
            text.aside(strategy.profit_assumptions(proposed))
            tables.chart(lending.strategy(trial.strategy, proposed.cutoff), trial.strategy, "strategy")
    elif desk.scorer == "llm":
        text.note("To choose the LLM's cut-off by a goal, it must score some training rows.")
        runs.extend_button(desk.study, "Score training rows", {"score_training": True})
    if proposed.cutoff is None:
        return
    with text.card("On the test rows"):
        tables.figures(pd.DataFrame([trial.outcome]), "cutoff-outcome")
        if len(trial.groups):
            tables.figures(trial.groups, "cutoff-groups")
    if (part := text.folded("Who is swapped in and out, against a rival that approves as many", "swaps")).open:
        with part:
            _swaps(desk, trial)


def _swaps(desk: Desk, trial: Trial) -> None:
    study = desk.study
    scorers = {f"Scorer: {title(name)}": name for name in study.model_names if name != desk.scorer}
    columns = {f"Column: {name}": name for name in number_columns(desk)}
    left, right = st.columns([2, 1], vertical_alignment="bottom")
    if not (rival := left.selectbox("Against", [*scorers, *columns], 0 if scorers else None)):
        return
    if rival in scorers:
        result = study.scored(scorers[rival])
        theirs, drawn = result.test, result.drawn
    else:
        scores = score_column(study.loans.portfolio, columns[rival], right.checkbox("Higher is safer", True))
        theirs, drawn = scores[study.loans.test], None
    sets, table = cutoffs.swaps(desk, trial.tested, theirs, drawn)
    tables.figures(table, None)
    tables.download(sets.rename_axis("row").reset_index(), "swap-sets", "Each applicant's set")


def _rules(desk: Desk) -> None:
    text.warn(*policies.rule_warnings(desk, desk.policy))
    for action, (heading, examples) in _RULE_FORMS.items():
        st.caption(heading)
        stored = {rule.reason: rule.expression for rule in desk.policy.rules if rule.action == action}
        wanted = named_expressions(stored, examples, f"Add the rule to {action}", f"{desk.run} {desk.scorer}")
        if wanted != stored:
            with text.errors_shown_here():
                policies.adopt_policy(desk, {f"{action}_when": wanted})
                st.rerun()
    if desk.policy.rules:
        st.caption("What each rule catches among the training rows")
        counts = rule_counts(desk.study.loans, desk.policy)
        tables.figures(counts.drop(columns="expression"), "rule-counts")


def _wordings(desk: Desk) -> None:
    text.aside("Write them in any language. {value} stands for the applicant's value. An empty cell takes the default.")
    draft = TableDraft.of(f"wording {desk.run} {desk.scorer}")
    edited = draft.editor(wording_table(desk.model, desk.policy), disabled=["column"], height="content")
    with st.container(horizontal=True):
        is_to_be_saved = st.button("Save the wording")
        discard_button(draft)
    if is_to_be_saved:
        desk.save_policy(desk.policy.replace(reasons=edited.set_index("column").to_dict("index")))
        draft.discard()
        st.rerun()
