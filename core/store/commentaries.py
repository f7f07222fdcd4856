"""The analyst's commentary on a version or on a run's scorer. A revision is added, and the earlier ones stay."""

from sqlalchemy import insert, select

from creditbench.lending.commentary import Commentary
from creditbench.store.database import Section
from creditbench.store.lending import owned_by
from creditbench.store.tables import commentaries


class Commentaries(Section):
    """`owner` is a version's id or a run's."""

    def add(self, owner: str, scorer: str, commentary: Commentary) -> None:
        """Keep a revision."""
        self._database.write(insert(commentaries).values(scorer=scorer, **owned_by(owner), **dict(commentary)))

    def of(self, owner: str, scorer: str) -> list[Commentary]:
        """List the revisions, oldest first."""
        query = select(commentaries.c.text, commentaries.c.person, commentaries.c.created)
        query = query.filter_by(scorer=scorer, **owned_by(owner)).order_by(commentaries.c.created, commentaries.c.id)
        return [Commentary(**row._asdict()) for row in self._database.rows(query)]
