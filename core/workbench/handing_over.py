"""The version that an export is built from."""

from typing import Any

from creditbench.estimators.forgetting import Forgetting
from creditbench.lending.trimming import OwnCounts, trimmed
from creditbench.lending.version import fingerprint
from creditbench.messages import Message
from creditbench.workbench.frozen import FrozenDesk
from creditbench.workbench.lender import Lender


def to_hand_over(lender: Lender) -> tuple[dict[str, Any], list[Message]]:
    """Its document with no value that could point to a borrower, and what must be said about that.

    A version that was frozen with its rare values keeps them in the store, and loses them here.
    """
    if not isinstance(lender, FrozenDesk) or lender.version.inputs.is_trimmed:
        return lender.document(), []
    study, own_counts = lender.study(), OwnCounts(lender.version)
    version = trimmed(lender.version, Forgetting.of(study.loans) if study else own_counts.forgetting)
    warnings = [Message("export-uncounted", column=name, levels=own) for name, own in own_counts.uncounted.items()]
    if columns := [name for name in version.inputs.watched if version.inputs.seen[name].has_rare_levels]:
        warnings.append(Message("export-trimmed", columns=columns))
    origin = version.origin.replace(trimmed_from=fingerprint(lender.document()))
    return version.replace(origin=origin).document(), warnings
