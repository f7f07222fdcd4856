"""Taking out of a row what ties it to one machine: its paths, its keys' variables and its workers.

A restore does it again, because anyone may have written the file.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

from creditbench.store.archives.rows import Row
from creditbench.store.runs import OUTPUT

# A restored run names its own endpoint, so it is given no key until the user puts one here or names another variable.
KEY_VARIABLE = "CREDITBENCH_RESTORED_KEY"
_NAMING_MODELS = ("runs", "results", "calls")


class Portable:
    """`settings` are those of the portfolio's runs, oldest first."""

    def __init__(self, settings: Iterable[Row]) -> None:
        self._short_paths = _short_paths(llm["model"] for each in settings for llm in _llms(each))

    def rows(self, table: str, rows: Iterable[Row]) -> Iterator[Row]:
        """Yield the table's rows as they may travel."""
        for row in rows:
            # Resuming the run would write to that path.
            if table == "results" and row["key"] == OUTPUT:
                continue
            if table in _NAMING_MODELS:
                row = {name: self._without_paths(value) for name, value in row.items()}
            yield _portable_run(row) if table == "runs" else row

    def _without_paths(self, value: object) -> object:
        if not isinstance(value, str):
            return value
        for path, short in self._short_paths.items():
            value = value.replace(json.dumps(path)[1:-1], json.dumps(short)[1:-1]).replace(path, short)
        return value


def _llms(settings: Row) -> list[Row]:
    return [settings["llm"], *settings.get("more_llms", ())]


def _short_paths(models: Iterable[str]) -> dict[str, str]:
    """For each local model that is named by its whole path, a relative one with the same last part. Longest first."""
    short, namesakes = {}, Counter[str]()
    for model in dict.fromkeys(models):
        kind, _, path = model.partition(":")
        # A Windows path takes either kind of slash.
        parsed = PureWindowsPath(path)
        if kind == "local" and parsed.name and (parsed.anchor or path.startswith("~")):
            namesakes[parsed.name] += 1
            folder = "." if namesakes[parsed.name] == 1 else f"./{namesakes[parsed.name]}"
            short[path] = f"{folder}/{parsed.name}"
    return dict(sorted(short.items(), key=lambda pair: -len(pair[0])))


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
