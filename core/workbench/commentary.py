"""Writing and reading the analyst's commentary on a model."""

import getpass
import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from creditbench.errors import InputError
from creditbench.jsonable import jsonable
from creditbench.lending.commentary import LONGEST_COMMENTARY, Commentary
from creditbench.messages import Message

if TYPE_CHECKING:
    from creditbench.workbench.model import Model


def latest_commentary(model: "Model") -> Commentary | None:
    """The revision that its report prints. None if there is none, or it was taken out."""
    revisions = model.store.commentaries.of(model.owner, model.scorer)
    return revisions[-1] if revisions and revisions[-1].text else None


def revise_commentary(model: "Model", text: str, person: str | None = None) -> None:
    """Keep the text as the model's commentary, unless it is that already. An empty one takes the commentary out."""
    # A terminal in another encoding hands over characters that the store cannot hold.
    text = "\n".join(text.encode(errors="replace").decode().strip().splitlines())
    if len(text) > LONGEST_COMMENTARY:
        raise InputError(str(Message("commentary-too-long", most=LONGEST_COMMENTARY)))
    revisions = model.store.commentaries.of(model.owner, model.scorer)
    person = (person or "").strip()
    last = revisions[-1] if revisions else Commentary(text="", person="", created=0)
    if text == last.text and (not text or person in ("", last.person)):
        return
    # An imported revision may come from a computer whose clock is ahead.
    revision = Commentary(text=text, person=person or getpass.getuser(), created=max(time.time(), last.created))
    model.store.commentaries.add(model.owner, model.scorer, revision)


def carry_commentary(commentary: Commentary | None, model: "Model") -> None:
    """Give a version the commentary of its run or its file, unless it has a revision that is as new."""
    held = model.store.commentaries.of(model.owner, model.scorer)
    if commentary and all(revision.created < commentary.created for revision in held):
        model.store.commentaries.add(model.owner, model.scorer, commentary)


def byline(commentary: Commentary) -> Message:
    """Who wrote it, and when."""
    return Message("commentary-by", person=commentary.person, time=datetime.fromtimestamp(commentary.created, UTC))


def commentary_summary(model: "Model") -> dict[str, Any] | None:
    """The `latest_commentary` as JSON values."""
    if not (commentary := latest_commentary(model)):
        return None
    written = datetime.fromtimestamp(commentary.created, UTC)
    return jsonable({"text": commentary.text, "person": commentary.person, "time": written})
