"""The version that an export is built from."""

from typing import TYPE_CHECKING, Any

from creditbench.estimators.forgetting import Forgetting
from creditbench.lending.trimming import OwnCounts, trimmed
from creditbench.lending.version import fingerprint
from creditbench.messages import Message
from creditbench.store.model_files import read_version

if TYPE_CHECKING:
    from creditbench.workbench.model import Model


def to_hand_over(model: "Model") -> tuple[dict[str, Any], list[Message]]:
    """Its document with no value that could point to a borrower, and what must be said about that.

    A version that was frozen with its rare values keeps them in the store, and loses them here.
    """
    document = model.document()
    stored = read_version(document)
    if stored.inputs.is_trimmed:
        return document, []
    own_counts = OwnCounts(stored)
    version = trimmed(stored, Forgetting.of(model.study.loans) if model.has_run else own_counts.forgetting)
    warnings = [Message("export-uncounted", column=name, levels=own) for name, own in own_counts.uncounted.items()]
    if columns := [name for name in version.inputs.watched if version.inputs.seen[name].has_rare_levels]:
        warnings.append(Message("export-trimmed", columns=columns))
    origin = version.origin.replace(trimmed_from=fingerprint(document))
    return version.replace(origin=origin).as_json(), warnings
