"""Taking out of a row what ties it to one machine: its paths, its keys' variables and its workers.

A restore does it again, because anyone may have written the file.
"""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from creditbench.llm.settings import without_folder
from creditbench.store.archives.rows import Row
from creditbench.store.runs import OUTPUT

# A restored run names its own endpoint, so it is given no key until the user puts one here or names another variable.
KEY_VARIABLE = "CREDITBENCH_RESTORED_KEY"
_NAMING_MODELS = ("runs", "results", "calls")
_SHORTEST_KEY = 16


class Portable:
    """`settings` are those of the portfolio's runs, oldest first."""

    def __init__(self, settings: Iterable[Row]) -> None:
        llms = [llm for each in settings for llm in _llms(each)]
        stand_ins = _short_paths(llm["model"] for llm in llms)
        # An earlier release took a key itself for its variable's name, and may have repeated it in a message.
        variables = (llm.get("api_key_env") or "" for llm in llms)
        stand_ins |= {variable: KEY_VARIABLE for variable in variables if len(variable) >= _SHORTEST_KEY}
        self._stand_ins = sorted(stand_ins.items(), key=lambda pair: -len(pair[0]))

    def row(self, table: str, row: Row) -> Row | None:
        """Return a row of that table as it may travel, or None if it may not."""
        # Resuming the run would write to that path.
        if table == "results" and row["key"] == OUTPUT:
            return None
        # A made-up vector would serve for its text in every portfolio of the store.
        if table == "text_vectors":
            return None
        if table in _NAMING_MODELS:
            row = {name: self._with_stand_ins(value) for name, value in row.items()}
        return _portable_run(row) if table == "runs" else row

    def _with_stand_ins(self, value: object) -> object:
        if not isinstance(value, str):
            return value
        for text, stand_in in self._stand_ins:
            value = value.replace(json.dumps(text)[1:-1], json.dumps(stand_in)[1:-1]).replace(text, stand_in)
        return value


def _llms(settings: Row) -> list[Row]:
    return [settings["llm"], *settings.get("more_llms", ())]


def _short_paths(models: Iterable[str]) -> dict[str, str]:
    """For each local model that is named by its whole path, a relative one that no other has."""
    paths, namesakes = {}, Counter[str]()
    for model in dict.fromkeys(models):
        if (short := without_folder(model)) != model:
            namesakes[short] += 1
            if namesakes[short] > 1:
                short = short.replace("./", f"./{namesakes[short]}/", 1)
            paths[model.removeprefix("local:")] = short.removeprefix("local:")
    return paths


def _portable_run(row: Row) -> Row:
    settings = json.loads(row["settings"])
    for llm in _llms(settings):
        llm["api_key_env"] = KEY_VARIABLE if llm["model"].startswith("openai:") else None
    row = row | {"settings": json.dumps(settings), "cancel_requested": 0}
    if row["status"] in ("queued", "running"):
        return row | {"status": "interrupted", "message": "It was archived before its end."}
    if Path.home().name:
        return row | {"message": row["message"].replace(str(Path.home()), "~")}
    return row
