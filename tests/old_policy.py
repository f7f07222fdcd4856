"""Synthetic applicants, of whom an old policy refused some on grounds that the file lacks."""

import numpy as np
import pandas as pd
from scipy.special import expit

TRUE_ODDS = 3


def applicants(rows=1200, seed=0):
    """The granted loans, the refused applicants, and the refused ones' hidden outcomes.

    The old policy refused everyone who did badly in an interview, which is not on file. They have `TRUE_ODDS` times
    the odds of default of like applicants who did well. Those who look risky on file do badly more often.
    """
    random = np.random.default_rng(seed)
    score, burden = random.normal(size=(2, rows))
    housing = random.choice(["own", "rent", "family"], rows)
    risk = -2.1 - 0.8 * score + 0.5 * burden + 0.4 * (housing == "rent")
    is_refused = random.random(rows) < expit(-0.6 - 0.9 * score + 0.4 * burden)
    bad = (random.random(rows) < expit(risk + np.log(TRUE_ODDS) * is_refused)).astype(int)
    table = pd.DataFrame(
        {
            "application_id": [f"A{number:06d}" for number in range(rows)],
            "bureau_score": np.round(650 + 60 * score),
            "burden": np.round(0.35 + 0.08 * burden, 3),
            "housing": housing,
            "sex": random.choice(["female", "male"], rows),
        }
    )
    loans = table.assign(default=bad)[~is_refused].reset_index(drop=True)
    return loans, table[is_refused].reset_index(drop=True), bad[is_refused]
