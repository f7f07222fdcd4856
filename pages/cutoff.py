"""Choose where to approve, on training rows, and see what it does on test rows."""

import pandas as pd
import streamlit as st

from creditbench.app.charts import lending
from creditbench.app.widgets import forms, runs, state, tables, text
from creditbench.lending import strategy
from creditbench.lending.policy import Policy
from creditbench.studies.kinds.evaluation import score_column
from creditbench.studies.results.explanations import leading_scorer
from creditbench.studies.results.wording import title
from creditbench.studies.settings import RunSettings
from creditbench.workbench import cutoffs
from creditbench.workbench.desk import Desk

GOALS = {
    "profit": "Highest profit",
    "approval-rate": "An approval rate",
    "bad-rate": "A highest bad rate",
    "fixed": "A fixed PD",
}

study = runs.header("Cut-off", needs_models=True).of_kind(RunSettings)
schema = study.book.schema
verdict = st.container()
first, second, third, fourth = st.columns(4)
with first:
    scorer = forms.lending_scorer(study.model_names, leading_scorer(study))
desk = Desk(study, scorer)
stored, is_saved, can_choose = desk.policy, desk.saved_policy is not None, cutoffs.can_choose(desk)
goals = list(GOALS) if can_choose else ["fixed"]
goal = second.selectbox(
    "Choose by", goals, goals.index(stored.goal) if is_saved and can_choose else 0, GOALS.__getitem__
)
choices: dict[str, object] = {"goal": goal}
with third:
    if goal == "fixed":
        choices["cutoff"] = forms.percent("Approve below", stored.cutoff)
    elif goal != "profit":
        if goal == stored.goal:
            usual = stored.goal_value
        else:
            usual = 0.7 if goal == "approval-rate" else 0.1
        choices["goal_value"] = forms.percent("Target", usual)
with fourth:
    choices["refer_band"] = forms.percent(
        "Refer above it, up to", stored.refer_band, help="Points of PD above the cut-off that go to a person."
    )
with st.expander("Gain, loss and the true default rate"):
    first, second, third, fourth = st.columns(4)
    numbers = [column.name for column in schema.columns if column.kind == "number" and column.role != "target"]
    with first:
        choices["gain"] = forms.percent("Gain on a good loan", stored.gain, highest=1000.0)
    with second:
        choices["loss"] = forms.percent("Loss on a bad loan", stored.loss, highest=1000.0)
    # Only an input that starts empty can be cleared, so the stored values come in through the session's state.
    amount_key, rate_key = f"amount {study.id} {stored}", f"true rate {study.id} {stored}"
    st.session_state.setdefault(amount_key, stored.amount_column)
    st.session_state.setdefault(rate_key, stored.true_default_rate and 100 * stored.true_default_rate)
    choices["amount_column"] = third.selectbox("Of the amount in", numbers, None, key=amount_key, placeholder="None")
    with fourth:
        choices["true_default_rate"] = forms.percent(
            "True default rate", None, 0.01, 99.0, key=rate_key, placeholder="As in the file"
        )

policy = cutoffs.with_cutoff(desk, Policy(**choices))
if is_saved and policy == stored:
    text.aside("This cut-off is in use for new applicants.")
elif st.button("Use this cut-off", type="primary", help=f"Until you do, {stored.cutoff:.1%} applies."):
    desk.save_policy(policy)
    st.rerun()
if schema.target is None:
    state.empty(
        "Without outcomes, a cut-off can be set but its effect cannot be measured.",
        "new_applicants",
        "Score applicants",
    )

tested = cutoffs.loans(desk, policy, "test")
result = strategy.outcome(tested)
with verdict:
    text.finding(strategy.policy_verdict(policy, result))
    text.warn(*cutoffs.cutoff_cautions(desk, policy))
if can_choose:
    table = strategy.strategy_table(cutoffs.loans(desk, policy, "train"))
    text.aside(f"On held-out training rows. {strategy.profit_assumptions(policy)}")
    tables.chart(lending.strategy(table, policy.cutoff), table, "strategy")
    with st.expander("Strategy table"):
        tables.figures(table, None)
elif scorer == "llm":
    text.note("To choose the LLM's cut-off by a goal, it must score some training rows.")
    runs.extend_button(study, "Score training rows", {"score_training": True})

st.subheader("On the test rows", anchor=False)
tables.figures(pd.DataFrame([result]), "cutoff-outcome")
if len(groups := cutoffs.effect_on_groups(desk, tested)):
    tables.figures(groups, "cutoff-groups")

st.subheader("Who is swapped in and out", anchor=False, help="Against a rival that approves as many applicants.")
rivals = {f"Scorer: {title(name)}": name for name in study.model_names if name != scorer} | {
    f"Column: {name}": name for name in numbers
}
left, right = st.columns([2, 1], vertical_alignment="bottom")
if rival := left.selectbox("Against", list(rivals), 0 if len(study.model_names) > 1 else None):
    if rival.startswith("Scorer"):
        theirs = study.scored(rivals[rival]).test
    else:
        theirs = score_column(study.book.portfolio, rivals[rival], right.checkbox("Higher is safer", True))[
            study.book.test
        ]
    sets = strategy.swap_sets(tested, theirs)
    tables.figures(strategy.swap_table(tested, sets), None)
    tables.download(sets.rename_axis("row").reset_index(), "swap-sets", "Each applicant's set")
