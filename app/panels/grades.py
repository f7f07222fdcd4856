"""The master scale: each grade's range of PDs, and whether it has had the defaults that it expected."""

import pandas as pd
import streamlit as st

from creditbench.app.charts import lending
from creditbench.app.widgets import state, tables, text
from creditbench.app.widgets.drafts import Draft
from creditbench.lending.policy_change import PolicyChange
from creditbench.studies.study import StoredStudy
from creditbench.workbench.cutoffs import Trial
from creditbench.workbench.model import Model
from creditbench.workbench.policies import adopt_policy


def grades(model: Model, study: StoredStudy | None) -> None:
    """Show the master scale, with its defaults on the test rows if the run is there and has outcomes."""
    policy = model.policy
    scale = pd.DataFrame(policy.grades.items(), columns=["grade", "pd_up_to"])
    if study and study.loans.schema.target and len((trial := state.of_model(Trial.of, model, policy)).grades):
        text.finding(trial.calibration)
        with text.card("Observed against expected defaults", "On the test rows."):
            tables.chart(lending.observed_and_expected(trial.grades, "grade"), trial.grades, "grades")
            tables.figures(trial.grades, None)
    else:
        tables.figures(scale, "grades")
    if not model.version:
        with st.expander("Edit the master scale"):
            _editor(model)


def _editor(model: Model) -> None:
    draft = Draft.of(f"grades {model.run} {model.scorer}")
    written = ", ".join(f"{grade}={highest:g}" for grade, highest in model.policy.grades.items())
    typed = st.text_input(
        "Each grade's highest PD, the safest first",
        help="As 0.05 or 5%. The last is 1.",
        **draft.input("grades", written),
    )
    if st.button("Save the grades"):
        with text.errors_shown_here():
            adopt_policy(model, PolicyChange(grades=typed))
            draft.discard()
            st.rerun()
