"""Prompts: ablations, variants of your own, and learning curves."""

from functools import partial

from creditbench.app.panels import experiments, variants
from creditbench.app.panels.welcome import welcome
from creditbench.app.widgets import address
from creditbench.app.widgets.frame import frame

chosen = frame("Prompts")
if not chosen.portfolio:
    welcome(chosen)
address.views(
    "prompts",
    {
        "Ablations": partial(experiments.ablations, chosen.portfolio),
        "Variants": partial(variants.variants, chosen.portfolio),
        "Learning curves": partial(experiments.learning_curves, chosen.portfolio),
    },
)
