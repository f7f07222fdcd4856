"""A study's results. `studies/payloads.py` has their types."""

from typing import Any

from creditbench.portfolio.split import Rows, stratified_sample
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.store.blobs import Arrays
from creditbench.store.records import RunRecord

Facts = dict[str, Any]

# It is stored among each result's facts. Release 1 stored none.
RESULT_VERSION = 2
_RENAMED_ARRAYS = {"with": "with_them", "without": "without_them"}
_RENAMED_PARAMS = {"rate": "learning_rate", "columns": "column_share"}


def upgraded_result(arrays: Arrays, facts: Facts, record: RunRecord, loans: SplitPortfolio) -> tuple[Arrays, Facts]:
    """One result's arrays and facts in today's shape, without the version. `record` and `loans` are its study's."""
    facts = dict(facts)
    if facts.pop("version", 1) == RESULT_VERSION:
        return arrays, facts

    arrays = {_RENAMED_ARRAYS.get(name, name): array for name, array in arrays.items()}
    if "totals" in facts:
        facts["totals"] = _with_applicants_counted(facts["totals"], record)
    if "test_raw" in arrays:
        facts = _scorer_facts(facts)
    if "validation" in arrays:
        arrays["validation_rows"] = _validation_rows(record, loans)
    if "path" in facts:
        facts["is_written"] = record.status == "finished"
    return arrays, facts


def _with_applicants_counted(totals: Facts, record: RunRecord) -> Facts:
    replies_each = 2 if record.settings["prompt"]["both_orders"] else 1
    return totals | {"applicants": totals["replies"] // replies_each}


def _scorer_facts(facts: Facts) -> Facts:
    """An LLM's facts stood among the others. `params` also held a card's beliefs, and a hybrid's members."""
    facts = dict(facts)
    if "totals" in facts:
        facts["llm"] = {"totals": facts.pop("totals"), "model": facts.pop("model")}
    params = facts.get("params", {})
    settled = params.get("weights", params)
    facts["params"] = {_RENAMED_PARAMS.get(name, name): value for name, value in settled.items() if name != "beliefs"}
    return facts


def _validation_rows(record: RunRecord, loans: SplitPortfolio) -> Rows:
    """Those that an ablation's cell scored, drawn again as release 1 drew them."""
    size = record.settings["validation_rows"] or len(loans.test)
    seed = record.settings["split"]["seed"]
    return stratified_sample(loans.partition.validation, loans.portfolio.outcomes, size, seed)
