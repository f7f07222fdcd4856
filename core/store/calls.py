"""Every LLM call, under the hash of all that determines it: the cache and the audit trail."""

import time
from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from creditbench.llm.questions import Question, Reply
from creditbench.store.database import Database, upsert
from creditbench.store.tables import call_uses, calls
from creditbench.store.upgrades.calls import upgraded_request

_KEYS_A_QUERY = 500


class Calls:
    """The call cache, as one portfolio uses it. With no portfolio, it only reads."""

    def __init__(self, database: Database, portfolio_id: str | None) -> None:
        self._database = database
        self._portfolio_id = portfolio_id

    def get(self, keys: Sequence[str]) -> dict[str, Reply]:
        """The successful replies among these keys. The portfolio is noted as using them."""
        found: dict[str, Reply] = {}
        with self._database.engine.connect() as connection:
            for start in range(0, len(keys), _KEYS_A_QUERY):
                wanted = calls.c.key.in_(keys[start : start + _KEYS_A_QUERY])
                rows = connection.execute(select(calls.c.key, calls.c.reply).where(wanted, calls.c.succeeded))
                found |= {key: Reply(**reply) for key, reply in rows}
        with self._database.engine.begin() as connection:
            self._note_uses(connection, list(found))
        return found

    def put(self, model: dict[str, str], made: Sequence[tuple[str, Question, Reply]]) -> None:
        """Keep each key's question and reply, failed ones included."""
        rows = [
            {
                "key": key,
                "created": time.time(),
                "model_name": model["model"],
                "succeeded": reply.error is None,
                "reply": vars(reply),
                "request": model | vars(question),
            }
            for key, question, reply in made
        ]
        with self._database.engine.begin() as connection:
            connection.execute(upsert(calls), rows)
            self._note_uses(connection, [key for key, _, _ in made])

    def _note_uses(self, connection: Connection, keys: list[str]) -> None:
        if keys and self._portfolio_id:
            connection.execute(upsert(call_uses), [{"portfolio_id": self._portfolio_id, "key": key} for key in keys])

    def latest(self, model_name: str, task: str) -> list[tuple[Question, float]]:
        """This model's latest questions of that kind, each with the seconds that it took."""
        query = (
            select(calls.c.request, calls.c.reply["seconds"].as_float())
            .where(calls.c.model_name == model_name, calls.c.succeeded, calls.c.request["task"].as_string() == task)
            .order_by(calls.c.created.desc())
            .limit(200)
        )
        return [(_question(upgraded_request(asked)), seconds) for asked, seconds in self._database.rows(query)]

    def check_all(self) -> None:
        """Raise if any call cannot be read."""
        replies = TypeAdapter(Reply)
        with self._database.engine.connect() as connection:
            for reply, request in connection.execute(select(calls.c.reply, calls.c.request)):
                replies.validate_python(vars(Reply(**reply)))
                _question(upgraded_request(request))


def _question(request: dict[str, Any]) -> Question:
    return Question(request["messages"], request["task"], lead=request["lead"], by_fact=request["by_fact"])
