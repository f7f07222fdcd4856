"""How many labels each scorer needs."""

from creditbench.app.charts import experiments
from creditbench.app.widgets import experiment_forms, runs, state, tables, text
from creditbench.studies.results.curve_results import crossovers, curve_table

study = runs.experiment_header("Learning curve", "curve", experiment_forms.new_curve)
table = state.derived(curve_table, study)
if sentences := state.derived(crossovers, study):
    text.finding("\n".join(map(str, sentences)))
if table["auc"].notna().any():
    tables.chart(experiments.learning_curve(table), table, "learning-curve")
    text.aside(
        f"On {len(study.book.test):,} test applicants. A band is one standard deviation over the draws of labels."
    )
if len(table):
    tables.figures(table, None)
