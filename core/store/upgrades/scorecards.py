"""The scorecard of releases 1 and 2, which held an intercept and each bin's log-odds in place of a card of points."""

from typing import Any

from creditbench.binning.bins import Bins
from creditbench.binning.scaling import Scaling

State = dict[str, Any]


def scorecard_in_points(state: State) -> State:
    """Split the state's factors into a card that gives the same PDs, and the priors behind it."""
    state = dict(state)
    scaling = Scaling()
    parts = [_split(factor, scaling) for factor in state.pop("factors")]
    card = {
        "base": scaling.score(state.pop("intercept")),
        "factors": [on_the_card for on_the_card, _ in parts],
        "scaling": scaling.model_dump(),
    }
    priors = [prior for _, prior in parts]
    # The log-odds were centred on the training rows.
    means = {prior["name"]: 0.0 for prior in priors}
    return state | {"card": card, "means": means, "priors": priors}


def _split(factor: State, scaling: Scaling) -> tuple[State, State]:
    """One factor as it stands on the card, and its prior."""
    prior = dict(factor)
    groups = [[level] for level in prior.pop("levels")]
    bins = Bins(edges=prior.pop("edges"), specials=prior.pop("specials", ()), groups=groups)
    # A number also had a bin for unseen categories, which nothing could fall in.
    size = len(bins)
    log_odds = prior.pop("log_odds")[:size]
    prior["counts"] = prior["counts"][:size]
    prior["prior"] = prior["prior"][:size]
    prior["bins"] = bins.model_dump(mode="json")
    on_the_card = {
        "name": prior["name"],
        "label": prior["label"],
        "bins": prior["bins"],
        "points": [scaling.per_log_odds * value for value in log_odds],
        "rows": prior["counts"],
    }
    return on_the_card, prior
